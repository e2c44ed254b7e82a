"""Spark's Python daemon, importing from the installed pyspark and not from its archives.

Spark puts two zip files and a jar on a worker's path. They have no compiled modules, and every
task makes Python read their directories again, which takes longer than a small task does.
"""

import gc
import os
import re
import sys
from typing import Any

_SPARKS_OWN = re.compile(r"/(pyspark\.zip|py4j-[^/]*\.zip|spark-core[^/]*\.jar)$")


def use_installed_pyspark() -> None:
    """Call this before pyspark is imported, in a Python that Spark started."""
    sys.path[:] = [entry for entry in sys.path if not _SPARKS_OWN.search(entry)]
    sys.path_importer_cache.clear()


if __name__ == "__main__":
    use_installed_pyspark()

    from pyspark import daemon

    work = daemon.worker

    def worker(*arguments: Any) -> Any:
        """The JVM hangs up on a worker that it no longer needs, which is not worth a traceback."""
        modules = len(sys.modules)
        try:
            return work(*arguments)
        except ConnectionError:
            os._exit(0)
        finally:
            if len(sys.modules) > modules:
                # After each task pyspark collects garbage, which would visit every module again.
                gc.collect()
                gc.freeze()

    daemon.worker = worker
    gc.freeze()
    daemon.manager()
