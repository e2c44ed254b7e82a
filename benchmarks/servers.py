"""Each server's start time, memory and jars: `python -m benchmarks.servers [NAME...]`."""

import os
import sys
import tempfile
import time

from shufflelab.engines import archives, servers
from shufflelab.engines.servers.places import HOME_SETTING
from shufflelab.system.processes import tree
from shufflelab.system.progress import to_nobody


def start(name: str) -> tuple[float, float, float]:
    """Seconds until it answers, CPU seconds spent by then, and resident megabytes."""
    began = time.monotonic()
    try:
        running = servers.up(name, report=to_nobody)
        seconds = time.monotonic() - began
        members = [each for pid in running.pids.values() for each in tree(pid)]
        cpu = sum(sum(each.cpu_times()[:2]) for each in members)
        return seconds, cpu, sum(each.memory_info().rss for each in members) / 1e6
    finally:
        servers.down(name)
        archives.make(servers.instance(name).jars)


def main(names: list[str]) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print("| Engine | Jars | First start | Later starts | CPU time of those | Memory |")
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_SETTING] = home
        for name in names or servers.names():
            files = (path for path in servers.install(name).rglob("*") if path.is_file())
            files = (path for path in files if path.suffix not in (".jsa", ".list"))
            jars = sum(path.stat().st_size for path in files) / 1e6
            first, (later, cpu, memory) = start(name)[0], start(name)
            print(
                f"| `{name}` | {jars:.0f} MB | {first:.0f} s | {later:.0f} s | {cpu:.0f} s "
                f"| {memory:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
