"""Find the HBase to use, and make tables in it."""

from collections.abc import Sequence
from pathlib import Path

from shufflelab.engines import servers
from shufflelab.engines.hbase import gateway
from shufflelab.engines.java import run_java
from shufflelab.engines.servers.catalog.hbase import OPTIONS
from shufflelab.errors import EnvironmentProblem, InputError


def address() -> str:
    """The Thrift gateway's."""
    return servers.status("hbase").require("HBase")


def create(
    name: str, *families: str, splits: Sequence[str | bytes] = (), replace: bool = False
) -> None:
    """Make an empty table, with a region starting at each of `splits`. Cells keep 3 versions."""
    external = servers.status("hbase").external
    if external and (splits or replace):
        raise InputError(
            f"{external} names an existing cluster, where the kit neither replaces tables nor cuts "
            "them into regions. Use its own shell, or unset that to use the kit's HBase."
        )
    keys = sorted({key.encode() if isinstance(key, str) else key for key in splits})
    if not families or b"" in keys:
        raise InputError("A table needs a column family, and cannot be split at an empty key.")
    with gateway.connected(address()) as connection:
        if name.encode() in connection.tables():
            if not replace:
                raise InputError(f"The table {name!r} exists already.")
            connection.delete_table(name, disable=True)
        if not keys:
            connection.create_table(name, {family: {} for family in families})
            return
    program = Path(__file__).with_name("CreateTable.java")
    arguments = [name, ",".join(families), *(key.hex() for key in keys)]
    command = servers.instance("hbase").java(
        program.stem, *arguments, heap="256m", options=OPTIONS, sources=[program]
    )
    done = run_java(command)
    if done.returncode:
        lines = done.stderr.strip().splitlines() or ["Java said nothing"]
        cause = next((line for line in lines if line.startswith("Exception in")), lines[-1])
        raise EnvironmentProblem(f"The table {name!r} could not be made: {cause}")
