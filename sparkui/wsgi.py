import gc
import importlib
import os

from django.core.wsgi import get_wsgi_application

os.environ["DJANGO_SETTINGS_MODULE"] = "sparkui.settings"
application = get_wsgi_application()
# Before gunicorn forks, so that its workers share these pages and answer their first request at once.
importlib.import_module("sparkui.urls")
gc.freeze()
