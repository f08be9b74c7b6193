"""Installs from conda-forge, with no root: `python -m engine.storage.conda_install DIRECTORY PACKAGE …`."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, *packages: str) -> None:
    records = await rattler.solve(["conda-forge"], list(packages), virtual_packages=rattler.VirtualPackage.detect())
    # The prefix is written into the programs, which must find their files from any working directory.
    await rattler.install(records, target_prefix=os.path.abspath(prefix), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # the installer's threads can crash an interpreter that is shutting down
