"""Uvicorn, as one of gunicorn's workers."""

import os
import threading
import time

from uvicorn_worker import UvicornWorker


class Worker(UvicornWorker):
    # A client's address is its socket's, since a forged X-Forwarded-For would escape the limit on guessing passwords.
    CONFIG_KWARGS = {"lifespan": "off", "proxy_headers": False, "server_header": False}

    def run(self) -> None:
        threading.Thread(target=self._end_with_gunicorn, daemon=True).start()
        super().run()

    def _end_with_gunicorn(self) -> None:
        """Uvicorn would outlive a parent that is killed, and keep the port."""
        while os.getppid() == self.ppid:
            time.sleep(0.5)
        os._exit(1)
