"""Install conda-forge's micromamba into the folder given, on a machine that has no conda.

scripts/bootstrap runs this on the system's Python, which on macOS is 3.9.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def fetch(prefix: str) -> None:
    records = await solve(["conda-forge"], ["micromamba"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1]))
    # rattler's threads may still call Python while that shuts down, which crashes it.
    os._exit(0)
