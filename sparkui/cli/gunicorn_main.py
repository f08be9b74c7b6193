"""Gunicorn's command, blind to the working directory: `python -m sparkui.cli.gunicorn_main [OPTIONS] APPLICATION`.

That directory may hold somebody's own project, with packages that have the names of ours.
"""

from gunicorn.app.wsgiapp import WSGIApplication
from gunicorn.config import get_default_config_file


class Gunicorn(WSGIApplication):
    def chdir(self) -> None:
        """Gunicorn's own puts the working directory first on the import path."""

    def load_config_from_file(self, filename: str) -> None:
        if filename != get_default_config_file():
            super().load_config_from_file(filename)


if __name__ == "__main__":
    Gunicorn().run()
