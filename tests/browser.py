"""Starting our servers on localhost, and driving them in Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("REQUIRE_BROWSER"),
    reason="browser tests need Chromium on the PATH",
)
PICTURE = "img.widget-image"


@contextmanager
def serving(folder, *arguments, module="mipp_teach", cwd=None):
    """Run `mipp-teach`, or another module, with settings of its own. Yield address and token."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    variables = (
        os.environ | {name: str(folder / name) for name in homes} | {"PYTHONUNBUFFERED": "1"}
    )
    command = [sys.executable, "-m", module, *arguments, "--no-browser", f"--port={port}"]
    log = folder / "server.log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=cwd, env=variables, stdout=file, stderr=file) as server,
    ):
        try:
            while not (
                found := re.search(r"(http://127\.0\.0\.1:\d+)\S*token=(\w+)", log.read_text())
            ):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield found[1], found[2]
        finally:
            server.terminate()


@contextmanager
def chromium_page(width=1280, height=720):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM or "chromium")
        yield offline(browser.new_page(viewport={"width": width, "height": height}))
        browser.close()


def offline(page):
    """The page, able to reach only our own servers and files, and patient with a slow machine."""
    page.set_default_timeout(90_000)
    page.route(lambda url: not url.startswith(("http://127.0.0.1", "file:")), lambda r: r.abort())
    return page


def moving_a_slider_changes_the_picture(page, explorer):
    picture = explorer.locator(PICTURE).element_handle()
    page.wait_for_function("picture => picture.naturalWidth > 0", arg=picture)
    before = picture.get_attribute("src")
    handle = explorer.locator(".noUi-handle").first
    at_the_top = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
    handle.press("ArrowLeft" if at_the_top else "ArrowRight")
    page.wait_for_function(
        "([picture, before]) => picture.src != before && picture.naturalWidth > 0",
        arg=[picture, before],
        timeout=30_000,
    )
