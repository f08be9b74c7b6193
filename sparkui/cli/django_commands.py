"""`kindling manage` and `kindling token`."""

import os

from django.core.management import execute_from_command_line


def manage(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "sparkui.settings"
    execute_from_command_line(["kindling", *arguments])


def token(arguments: list[str]) -> None:
    manage(["token", *arguments])
