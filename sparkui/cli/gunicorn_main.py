"""Gunicorn's command: `python -m sparkui.cli.gunicorn_main [OPTIONS] APPLICATION`.

Unlike the usual one, it neither imports from the working directory nor reads settings there. That directory may hold
somebody's own project, with packages that have the names of ours.
"""

from gunicorn.app.wsgiapp import WSGIApplication
from gunicorn.config import get_default_config_file


class Gunicorn(WSGIApplication):
    def chdir(self) -> None:
        """Do nothing. The inherited method would put the working directory first on the import path."""

    def load_config_from_file(self, filename: str) -> None:
        if filename != get_default_config_file():
            super().load_config_from_file(filename)


if __name__ == "__main__":
    Gunicorn().run()
