"""What gunicorn loads before it forks, so that its workers share these pages and answer their first request at once."""

import importlib
import os

import django

from engine.core.collector import loading_for_good
from engine.core.hiding import hide

os.environ["DJANGO_SETTINGS_MODULE"] = "sparkui.settings"
hide(["rfc3987_syntax"])  # it comes with Jupyter's server, and would add seconds to importing nbformat
with loading_for_good():
    django.setup()
    importlib.import_module("sparkui.urls")

    from sparkui.server.site import Site  # it needs the models

    application = Site()
