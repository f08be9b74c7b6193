from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command

from jobs.accounts.access import allow_code
from jobs.models import ApiToken


class Command(BaseCommand):
    help = "Print a new API token, creating the user if need be."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--staff", action="store_true", help="make the user staff, who see all and may run code")
        parser.add_argument("--code", action="store_true", help="let the user run their own code")

    def handle(self, *_: object, **options: Any) -> None:
        try:
            name = User._meta.get_field("username").clean(options["user"], None)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        user = User.objects.filter(username=name).first() or User.objects.create_user(name)
        if options["staff"]:
            User.objects.filter(pk=user.pk).update(is_staff=True)
        if options["code"]:
            allow_code(user, True)
        self.stdout.write(ApiToken.issue(user, "from the command line"))
