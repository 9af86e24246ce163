"""Set up a local environment in .venv, then run something in it. Needs only Python 3.11+.

python start.py           open JupyterLab on your own copy of the lessons, in mipp_lessons/
python start.py fresh N   put a clean copy of lesson N beside yours
python start.py test      run the tests
python start.py check     check that the install works, widgets included
python start.py gallery   serve the explorers for a projector
python start.py sheet ID  write a student's problem sheet (and `answers ID`, its answers)
python start.py site      build the static site in docs/_build
python start.py lint      run ruff and mypy
python start.py pack      download all that a student needs into wheelhouse/, for offline use
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = ROOT / "binder" / "requirements.txt"
WHEELS = ROOT / "wheelhouse"
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"test": "[test,dask,gallery]", "gallery": "[gallery]", "site": "[site]", "lint": "[lint]"}


def run(*arguments: object, folder: Path = ROOT) -> None:
    """Run the environment's Python, and stop if it fails."""
    command = [str(part) for part in (PROGRAMS / "python", *arguments)]
    variables = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}
    with subprocess.Popen(command, cwd=folder, env=variables) as program:
        while program.returncode is None:
            try:
                program.wait()
            except KeyboardInterrupt:  # the program gets Ctrl+C too, and decides what to do
                continue
    if program.returncode:
        sys.exit(program.returncode)


def install(extras: str, offline: bool) -> None:
    """Install the project, unless that is already done for these pins in this folder."""
    recipe = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    done = ENVIRONMENT / f"installed-{hashlib.sha256(recipe).hexdigest()[:12]}"
    installed = done.read_text().split() if done.exists() else []
    if f".{extras}" in installed:
        return
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    if not installed:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    source = ["--no-index", "--find-links", WHEELS] if offline else []
    run(
        "-m", "pip", "install", "--quiet", *source, "--constraint", PINS, "--editable", f".{extras}"
    )
    done.write_text(" ".join([*installed, ".", f".{extras}"]))


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    named = arguments and not arguments[0].startswith("-")
    command, *options = arguments if named else ["lab", *arguments]
    packed = WHEELS.is_dir() and command not in ("pack", "test", "site", "lint")
    install(EXTRAS.get(command, ""), offline=packed)
    if command == "test":
        run("-m", "pytest", "--numprocesses=2", "--dist=loadscope", *options)
    elif command == "lint":
        run("-m", "ruff", "check", ".")
        run("-m", "ruff", "format", "--check", ".")
        run("-m", "mypy")
        run(PROGRAMS / "lint-imports")
    elif command == "site":
        run("scripts/build_site.py", *options)
    elif command == "pack":
        wanted = [".[gallery]", "hatchling", "editables"]  # the last two install the project itself
        run("-m", "pip", "download", "--dest", WHEELS, "--constraint", PINS, *wanted)
    else:
        os.environ.setdefault("MIPP_LESSONS", str(ROOT / "mipp_lessons"))
        run("-m", "mipp_teach", command, *options, folder=Path.cwd())


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"This needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    main(sys.argv[1:])
