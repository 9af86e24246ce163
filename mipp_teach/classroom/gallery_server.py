"""Voilà, with our front page in place of its list of files."""

from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from tornado.web import authenticated
from voila.app import Voila

from .gallery import front_page


class FrontPage(JupyterHandler):
    @authenticated
    def get(self) -> None:
        self.finish(front_page())


class GalleryServer(Voila):
    def init_handlers(self) -> list[Any]:
        return [(self.server_url, FrontPage), *super().init_handlers()]
