"""The Python packages that people's code can import."""

import os
import platform
import sys
from functools import lru_cache
from importlib import metadata
from typing import NamedTuple

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from engine.core.version import __version__ as spark_version


class Package(NamedTuple):
    name: str
    version: str
    summary: str
    modules: list[str]  # what `import` calls it


# These stand in for the packages of the same names, even if those are installed.
KINDLINGS_OWN = [
    Package("pyspark", spark_version, "Kindling's own, which follows this version of Spark", ["pyspark"]),
    Package("graphframes", "", "Kindling's own", ["graphframes"]),
    Package("delta-spark", "", "Kindling's own, which needs the package deltalake", ["delta"]),
    Package("findspark", "", "Kindling's own, which has nothing to do", ["findspark"]),
]


@login_required
@require_GET
def index(request: HttpRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    # Installing or removing a package changes its directory's time.
    packages = _installed(tuple(os.path.getmtime(place) for place in sys.path if os.path.isdir(place)))
    found = [package for package in packages if _matches(package, search)]
    context = {"packages": found, "total": len(packages), "search": search, "python": platform.python_version()}
    return render(request, "packages.html", context)


def _matches(package: Package, search: str) -> bool:
    text = " ".join([package.name, package.summary, *package.modules])
    return search.lower().replace("_", "-") in text.lower().replace("_", "-")


@lru_cache(maxsize=1)
def _installed(directory_times: tuple[float, ...]) -> list[Package]:
    """Reading every package's description takes a second, so the list is kept until those times change."""
    modules: dict[str, list[str]] = {}
    for module, names in metadata.packages_distributions().items():
        if module.isidentifier() and not module.startswith("_"):
            for name in set(names):
                modules.setdefault(name, []).append(module)
    packages = {package.name: package for package in KINDLINGS_OWN}
    for distribution in metadata.distributions():
        about = distribution.metadata.json
        if name := str(about.get("name", "")):
            summary = str(about.get("summary", ""))
            package = Package(name, str(about.get("version", "")), summary, sorted(modules.get(name, [])))
            packages.setdefault(name.lower(), package)
    return [packages[name] for name in sorted(packages)]
