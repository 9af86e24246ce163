"""Serving the lessons and the gallery, on this computer alone."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import course

LOCALHOST = "127.0.0.1"
# A file chosen in lesson 10 travels as one message, and the server's usual limit is 10 MB.
LARGEST_MESSAGE = 2**28


def lab(folder: Path, options: list[str]) -> None:
    """Open the first lesson. Jupyter makes its usual token."""
    from jupyterlab.labapp import LabApp

    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    os.chdir(folder)
    settings = [
        f"--ip={LOCALHOST}",
        f"--LabApp.default_url=/lab/tree/{course.lesson_names()[0]}",
        # Jupytext would pair an uploaded notebook with a .py file, which can then override it.
        "--ServerApp.jpserver_extensions=jupyterlab_jupytext=False",
    ]
    server = {"page_config_hook": _hide_jupytext, "websocket_max_message_size": LARGEST_MESSAGE}
    LabApp.initialize_server([*settings, *as_root, *options], tornado_settings=server).start()


def _hide_jupytext(handler: Any, page: dict[str, Any]) -> dict[str, Any]:
    """Take out jupytext's menus and launcher items, which need its server extension."""
    return page | {"disabledExtensions": [*page["disabledExtensions"], "jupyterlab-jupytext"]}


def gallery(options: list[str]) -> None:
    """Serve the one-page apps, behind a token."""
    if find_spec("voila") is None:
        raise ValueError("The gallery needs Voilà. Install it with: python -m pip install voila")
    from .gallery import APPS
    from .gallery_server import GalleryServer

    settings = [
        f"--Voila.ip={LOCALHOST}",
        "--token",
        "--MappingKernelManager.cull_idle_timeout=600",  # free the memory of closed pages
    ]
    GalleryServer.launch_instance([str(APPS), *settings, *options])
