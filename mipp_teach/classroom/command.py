"""The command line."""

import argparse
import io
import sys
from pathlib import Path

from . import launch
from .folder import StudentFolder, default_folder


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("mipp-teach", description="A course on spectral embedding.")
    commands = top.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="copy the lessons into a folder of your own, and open them in JupyterLab",
        epilog="Other options, such as --port=8890, go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default=default_folder(), help="comes before any option"
    )
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    commands.add_parser("gallery", help="serve the explorers, for a projector")
    commands.add_parser("check", help="check that the install works, widgets included")

    writer = argparse.ArgumentParser(add_help=False)
    writer.add_argument(
        "--folder", type=Path, default=default_folder(), help="by default, the one that `lab` opens"
    )
    fresh = commands.add_parser(
        "fresh", parents=[writer], help="put a clean copy of a lesson beside yours"
    )
    fresh.add_argument("lessons", nargs="+", type=int, metavar="N", help="lesson numbers")
    for name, what in ("sheet", "a student's problem sheet"), ("answers", "the answers to a sheet"):
        work = commands.add_parser(name, parents=[writer], help=f"write {what}, as a notebook")
        work.add_argument("students", nargs="+", metavar="ID", help="one or more student ids")
        work.add_argument("--lessons", nargs="+", type=int, metavar="N", help="by default, all")
    return top


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the console may lack a path's letters
    top = parser()
    words = sys.argv[1:]
    if words[:1] == ["lab"] and words[1:] and words[1].startswith("-"):
        # Name the folder, so that the 8890 of `--port 8890` is not taken for it.
        words.insert(1, str(default_folder()))
    args, others = top.parse_known_args(words)
    if others and not (args.command == "gallery" or (args.command == "lab" and not args.copy_only)):
        top.error(f"unrecognised arguments: {' '.join(others)}")
    try:
        if args.command == "lab":
            folder = StudentFolder(args.folder)
            print(*folder.update(), f"Your lessons are in {folder.path}", sep="\n", flush=True)
            if not args.copy_only:
                launch.lab(folder.path, others)
        elif args.command == "fresh":
            for lesson in args.lessons:
                print("Wrote", StudentFolder(args.folder).fresh(lesson))
        elif args.command == "gallery":
            launch.gallery(others)
        elif args.command == "check":
            from .checkup import report

            top.exit(0 if report() else 1)
        elif failures := _write_batch(args.command, args.students, args.lessons, args.folder):
            top.exit(1, "".join(f"{failure}\n" for failure in failures))
    except (ValueError, OSError) as error:
        top.exit(1, f"{error}\n")


def _write_batch(
    kind: str, students: list[str], lessons: list[int] | None, folder: Path
) -> list[str]:
    """Write every notebook that can be written, and return each reason for skipping one."""
    from .coursework import write

    failures = []
    for student in students:
        try:
            print("Wrote", write(kind, student, lessons, folder))
        except (ValueError, OSError) as error:
            failures.append(str(error))
    return list(dict.fromkeys(failures))
