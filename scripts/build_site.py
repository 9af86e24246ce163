"""Build the static site in docs/_build. A warning is an error, and no network is needed."""

import argparse
import shutil
import sys
from pathlib import Path

import jupyter_server_mathjax
from site_frames import draw_all
from sphinx.cmd.build import main as sphinx

from mipp_teach.classroom.appearances import appearances

ROOT = Path(__file__).parents[1]
SITE = ROOT / "docs" / "_build"
FRAME_BYTES = 68e6  # all else takes about 25 MB, and the site should stay under 100 MB


def build_pages() -> int:
    mathjax = Path(jupyter_server_mathjax.__file__).parent / "static"
    shutil.copytree(mathjax, SITE / "_static" / "mathjax", dirs_exist_ok=True)
    (SITE / "index.html").write_text('<meta http-equiv="refresh" content="0; url=docs/index.html">')
    options = ["-q", "-W", "-E", "-c", ROOT / "docs", "-d", ROOT / "build" / "doctrees"]
    return sphinx([str(part) for part in (*options, ROOT, SITE)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--coarse", action="store_true", help="draw only the settings that the lessons ask for"
    )
    coarse = parser.parse_args().coarse
    shutil.rmtree(SITE, ignore_errors=True)
    if not coarse:
        print(
            "Drawing the explorers takes some minutes. For a quick look, add --coarse.", flush=True
        )
    draw_all(
        list({found.name: None for found in appearances()}), SITE, 0 if coarse else FRAME_BYTES
    )
    if build_pages():
        sys.exit("The build failed.")
    size = sum(path.stat().st_size for path in SITE.rglob("*") if path.is_file())
    print(f"The site takes {size / 1e6:.0f} MB. Open {SITE / 'index.html'}")
