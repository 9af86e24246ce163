"""The command line."""

import argparse
import sys
from pathlib import Path

from . import launch

FOLDER = "mipp_lessons"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("mipp-teach", description="A course on spectral embedding.")
    commands = top.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="copy any missing lessons into a folder, and open them in JupyterLab",
        epilog="Other options, such as --port=8890, go to JupyterLab.",
    )
    lab.add_argument("folder", nargs="?", type=Path, default=FOLDER, help="comes before any option")
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    commands.add_parser("gallery", help="serve the explorers, for a projector")
    commands.add_parser("check", help="check that the install works, widgets included")
    for name, what in ("sheet", "a student's problem sheet"), ("answers", "the answers to a sheet"):
        work = commands.add_parser(name, help=f"write {what}, as a notebook")
        work.add_argument("students", nargs="+", metavar="ID", help="one or more student ids")
        work.add_argument("--lessons", nargs="+", type=int, metavar="N", help="by default, all")
        work.add_argument("--folder", type=Path, default=Path(), help="where to write")
    return top


def main() -> None:
    top = parser()
    words = sys.argv[1:]
    if words[:1] == ["lab"] and words[1:] and words[1].startswith("-"):
        words.insert(1, FOLDER)  # so that the 8890 of `--port 8890` is not taken for a folder
    args, others = top.parse_known_args(words)
    if others and not (args.command == "gallery" or (args.command == "lab" and not args.copy_only)):
        top.error(f"unrecognised arguments: {' '.join(others)}")
    try:
        if args.command == "lab":
            copied = launch.copy_lessons(args.folder)
            print(f"The lessons are in {args.folder.resolve()} ({len(copied)} newly copied).")
            if not args.copy_only:
                launch.lab(args.folder, others)
        elif args.command == "gallery":
            launch.gallery(others)
        elif args.command == "check":
            from .checkup import report

            top.exit(0 if report() else 1)
        else:
            from .coursework import write

            for student in args.students:
                print("Wrote", write(args.command, student, args.lessons, args.folder))
    except (ValueError, OSError) as error:
        top.exit(1, f"{error}\n")
