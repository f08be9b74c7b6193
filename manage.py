#!/usr/bin/env python
"""Django's management commands. An installed copy has them as `kindling manage`."""

import sys

from sparkui.cli.django_commands import manage

if __name__ == "__main__":
    manage(sys.argv[1:])
