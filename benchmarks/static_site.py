"""The built site's size, and how long a frame takes to show. Needs Chromium on the PATH.

python benchmarks/static_site.py docs/_build
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import print_machine

# Sweeps each control, and times each move until its frame has been painted.
# The steps are taken two at a time, so that most frames have not been fetched in advance.
SWEEP = """async panel => {
    const picture = panel.querySelector("img"), times = [];
    panel.scrollIntoView({behavior: "instant"});
    await picture.decode();
    for (const input of panel.querySelectorAll("input, select")) {
        const count = input.length ?? Number(input.max) + 1;
        for (let place = count - 1; place >= 0; place -= 2) {
            const start = performance.now();
            input.value = place;
            input.dispatchEvent(new Event("input"));
            await picture.decode();
            await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
            times.push(performance.now() - start);
        }
    }
    return times;
}"""


def frame_times(site: Path) -> list[float]:
    """In milliseconds, from file://."""
    times = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for lesson in sorted(site.glob("notebooks/*.html")):
            page.goto(lesson.as_uri())
            page.evaluate("new Promise(done => window.MathJax ? MathJax.Hub.Queue(done) : done())")
            for panel in page.locator(".explorer").all():
                times += panel.evaluate(SWEEP)
    return times


if __name__ == "__main__":
    site = Path(sys.argv[1]).resolve()
    print_machine()
    total = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
    frames = [path.stat().st_size for path in site.glob("frames/*/*.webp")]
    print(f"{total / 1e6:.0f} MB, of which {len(frames):,} frames take {sum(frames) / 1e6:.0f} MB.")
    times = frame_times(site)
    median, high, worst = np.percentile(times, [50, 95, 100])
    print(f"{len(times)} moves: median {median:.0f} ms, 95% within {high:.0f}, worst {worst:.0f}.")
