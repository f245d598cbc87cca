"""Programs from conda-forge."""

import asyncio
from pathlib import Path

from watchnext.errors import WatchnextError
from watchnext_cli.servers.cache import cached


def conda_prefix(package: str, *constraints: str) -> Path:
    """A prefix with `package` and the other conda specs installed in it."""
    return cached(package, lambda prefix: asyncio.run(_install([package, *constraints], prefix)))


async def _install(specs: list[str], prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    try:
        this_machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=this_machine)
        await rattler.install(records, prefix, show_progress=False)
    except Exception as error:  # rattler's errors have no common base
        raise WatchnextError(
            f"Could not fetch {specs[0]} from conda-forge: {error}\n"
            f"Check the network, or install {specs[0]} yourself and put it on PATH."
        ) from error
