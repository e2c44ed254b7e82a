"""What Spark costs before any data: `python -m benchmarks.spark_start` counts one word."""

import os
from statistics import median

from benchmarks.commands import run_job
from shufflelab.engines.java import java_home
from shufflelab.engines.spark import archive
from shufflelab.inputs import scratch

TURNS = 5


def main() -> None:
    archive.install()
    # Java reads this variable last, so its own archive then takes the place of Spark's.
    javas_own = f"'-XX:SharedArchiveFile={java_home() / 'lib' / 'server' / 'classes.jsa'}'"
    ways = {"with the archive": "", "without": javas_own}
    seconds: dict[str, list[float]] = {way: [] for way in ways}
    with scratch() as folder:
        (folder / "word").write_text("word\n")
        for _ in range(TURNS):
            for way, options in ways.items():
                os.environ["_JAVA_OPTIONS"] = options
                seconds[way].append(run_job("word-count", [folder / "word"], "spark").seconds)
    for way, times in seconds.items():
        print(f"{way}: median {median(times):.1f} s, from {min(times):.1f} to {max(times):.1f}")


if __name__ == "__main__":
    main()
