"""`kindling manage` and `kindling token`."""

import os

import django
from django.core.management import execute_from_command_line

from engine.core.collector import loading_for_good


def manage(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "sparkui.settings"
    with loading_for_good():
        django.setup()
    execute_from_command_line(["kindling", *arguments])


def token(arguments: list[str]) -> None:
    manage(["token", *arguments])
