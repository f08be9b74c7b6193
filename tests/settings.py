"""The service's settings, in a state directory that goes when the tests end."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("KINDLING_", "DATABASE_URL"))]:
    del os.environ[name]
os.environ["KINDLING_HOME"] = tempfile.mkdtemp(prefix="kindling-tests-")
atexit.register(shutil.rmtree, os.environ["KINDLING_HOME"], ignore_errors=True)

from sparkui.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would index every static file
