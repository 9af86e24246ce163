"""Build the static site in docs/_build. A warning is an error, and no network is needed."""

import shutil
import sys
from pathlib import Path

import jupyter_server_mathjax
from sphinx.cmd.build import main

ROOT = Path(__file__).parents[1]
SITE = ROOT / "docs" / "_build"

if __name__ == "__main__":
    shutil.rmtree(SITE, ignore_errors=True)
    mathjax = Path(jupyter_server_mathjax.__file__).parent / "static"
    shutil.copytree(mathjax, SITE / "_static" / "mathjax")
    (SITE / "index.html").write_text('<meta http-equiv="refresh" content="0; url=docs/index.html">')
    options = ["-q", "-W", "-E", "-c", ROOT / "docs", "-d", ROOT / "build" / "doctrees"]
    status = main([str(part) for part in (*options, ROOT, SITE)])
    print("The build failed." if status else f"Open {SITE / 'index.html'}")
    sys.exit(status)
