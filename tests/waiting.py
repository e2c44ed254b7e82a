"""Wait for another process to get somewhere."""

import time


def wait_for(condition, process=None, seconds=30):
    """Fail if `process`, which is to bring it about, ends first."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert not process or process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)
