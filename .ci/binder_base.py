"""Install the Python packages of Binder's base image, at the versions that repo2docker froze.

python .ci/binder_base.py ENVIRONMENT      needs repo2docker, and uv on the PATH

The image takes them from conda-forge. The same releases from PyPI look the same to pip.
"""

import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

RUNTIME = (Path(__file__).parents[1] / "binder/runtime.txt").read_text().strip()
RECIPE = f"environment.py-{RUNTIME.removeprefix('python-')}"
NOT_ON_PYPI = {"python", "nodejs"}
PYPI_NAMES = {
    "jupyterhub-singleuser": "jupyterhub",
    "nbconvert-core": "nbconvert",
    "python-fastjsonschema": "fastjsonschema",
}

if __name__ == "__main__":
    conda = files("repo2docker") / "buildpacks/conda"
    lock = (conda / f"{RECIPE}-linux-64.lock").read_text()
    # Each line ends /name-version-build.conda, and the build of a Python package starts with py.
    frozen = re.findall(r"/([\w.-]+)-([\w.]+)-py\w+\.(?:conda|tar)", lock)
    _, dependencies = (conda / f"{RECIPE}.yml").read_text().split("dependencies:")
    wanted = set(re.findall(r"- ([\w-]+)", dependencies)) - NOT_ON_PYPI
    versions = dict(frozen)
    versions["jupyterhub-singleuser"] = versions["jupyterhub-base"]
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--python", sys.argv[1], "--constraint", "-"]
        + [PYPI_NAMES.get(name, name) for name in wanted],
        input="\n".join(f"{PYPI_NAMES.get(name, name)}=={v}" for name, v in versions.items()),
        text=True,
        check=True,
    )
