"""Check that the pins are complete and all have wheels, wherever start.py agrees to install.

python .ci/wheels.py      needs uv on the PATH
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import start  # noqa: E402

MANYLINUX = "manylinux_{}_{}".format(*start.OLDEST_GLIBC)
PLATFORMS = [
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    f"x86_64-{MANYLINUX}",
    f"aarch64-{MANYLINUX}",
]
PYTHONS = [f"3.{minor}" for minor in range(start.OLDEST_PYTHON[1], start.NEWEST_PYTHON[1] + 1)]


def uv_pip(*arguments: object) -> None:
    command = ["uv", "pip", *map(str, arguments), "--quiet", "--only-binary=:all:"]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": start.dotted(start.OLDEST_MACOS)}
    if subprocess.call(command, cwd=start.ROOT, env=variables, stdout=subprocess.DEVNULL):
        sys.exit(f"Failed: {' '.join(command)}")


def check(scratch: Path) -> None:
    # The lock file lists every wheel of every pin, so the index is asked only once.
    lock = scratch / "pylock.toml"
    everywhere = ["--universal", "--all-extras", f"--python-version={PYTHONS[0]}"]
    uv_pip("compile", "pyproject.toml", *everywhere, "--constraint", start.PINS, "-o", lock)
    needed = {f"{p['name']}=={p['version']}" for p in tomllib.loads(lock.read_text())["packages"]}
    if unpinned := needed - set(start.PINS.read_text().split()):
        sys.exit(f"Renew the pins, which lack {', '.join(sorted(unpinned))}.")
    for platform, python in product(PLATFORMS, PYTHONS):
        target = [f"--python-platform={platform}", f"--python-version={python}"]
        uv_pip("sync", lock, *target, "--dry-run", "--offline", "--target", scratch / "empty")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
    print(f"ok: wheels for {len(PLATFORMS)} platforms and {len(PYTHONS)} versions of Python")
