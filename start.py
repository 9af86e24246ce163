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
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = ROOT / "binder" / "requirements.txt"
WHEELS = ROOT / "wheelhouse"
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"test": "[test,dask,gallery]", "gallery": "[gallery]", "site": "[site]", "lint": "[lint]"}

# The pins have wheels within these limits, as .ci/wheels.py checks.
OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 15)
OLDEST_MACOS = (12, 0)
OLDEST_GLIBC = (2, 28)
ELSEWHERE = "You can also take the course in a browser, on Binder: see docs/install.md."


def dotted(version: tuple) -> str:
    return ".".join(map(str, version))


def major_minor(version: str) -> tuple:
    return tuple(int(part) for part in f"{version}.0".split(".")[:2])


def obstacle() -> str:
    """Why the libraries cannot be installed here, and what to do. Empty if they can."""
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        return (
            f"This is Python {dotted(sys.version_info[:2])}. "
            f"Install a version from {dotted(OLDEST_PYTHON)} to {dotted(NEWEST_PYTHON)}."
        )
    # What Python was built for counts, since Windows on ARM also runs a Python built for x64.
    build = sysconfig.get_platform()
    if build in ("win-arm64", "win32"):
        return (
            f"This Python is built for {build}, for which pyarrow has no package. Install the "
            '"Windows installer (64-bit)" from python.org, which also runs on Windows 11 for ARM, '
            "and start again with that Python."
        )
    if build.startswith("macosx"):
        macos = major_minor(platform.mac_ver()[0])
        # To a Python built with older tools, every macOS from 11 on calls itself 10.16.
        if macos < OLDEST_MACOS and macos != (10, 16):
            return f"This is macOS {dotted(macos)}. Upgrade to {dotted(OLDEST_MACOS)} or later."
    if build.startswith("linux"):
        if build not in ("linux-x86_64", "linux-aarch64") or sys.maxsize < 2**32:
            return "On Linux, use a 64-bit system and Python, on an x86 or ARM processor."
        library, version = platform.libc_ver()
        if library != "glibc" or major_minor(version) < OLDEST_GLIBC:
            return f"Use a Linux with glibc {dotted(OLDEST_GLIBC)} or later, such as Debian."
    return ""


def run(*arguments: object, folder: Path = ROOT, advice: str = "") -> None:
    """Run the environment's Python. If it fails, stop with the advice or its exit status."""
    command = [str(part) for part in (PROGRAMS / "python", *arguments)]
    variables = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}
    with subprocess.Popen(command, cwd=folder, env=variables) as program:
        while program.returncode is None:
            try:
                program.wait()
            except KeyboardInterrupt:  # the program gets Ctrl+C too, and decides what to do
                continue
    if program.returncode:
        sys.exit(advice or program.returncode)


def create_environment() -> None:
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")


def pip(command: str, *arguments: object) -> None:
    """Run pip at the pinned versions, and never let it start compiling."""
    options = ["--quiet", "--only-binary=:all:", "--constraint", PINS]
    advice = f"pip failed, for the reason above. {ELSEWHERE}"
    run("-m", "pip", command, *options, *arguments, advice=advice)


def install(extras: str, offline: bool) -> None:
    """Install the project, unless that is already done for these pins in this folder."""
    recipe = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    done = ENVIRONMENT / f"installed-{hashlib.sha256(recipe).hexdigest()[:12]}"
    installed = done.read_text().split() if done.exists() else []
    if f".{extras}" in installed:
        return
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    if not installed:
        create_environment()
    source = ["--no-index", "--find-links", WHEELS] if offline else []
    pip("install", *source, "--editable", f".{extras}")
    done.write_text(" ".join([*installed, ".", f".{extras}"]))


def main(arguments: list) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    named = arguments and not arguments[0].startswith("-")
    command, *options = arguments if named else ["lab", *arguments]
    problem = obstacle()
    if problem:
        sys.exit(f"The course cannot be installed here. {problem}\n{ELSEWHERE}")
    if command == "pack":
        create_environment()
        wanted = [".[gallery]", "hatchling", "editables"]  # the last two install the project itself
        pip("download", "--dest", WHEELS, *wanted)
        print("The packages are in wheelhouse/.")
        return
    packed = WHEELS.is_dir() and command not in ("test", "site", "lint")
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
    else:
        os.environ.setdefault("MIPP_LESSONS", str(ROOT / "mipp_lessons"))
        run("-m", "mipp_teach", command, *options, folder=Path.cwd())


if __name__ == "__main__":
    main(sys.argv[1:])
