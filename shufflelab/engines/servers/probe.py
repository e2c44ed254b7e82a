"""Ask a starting server whether it is ready, without ever waiting for the reply."""

import threading
from collections.abc import Callable
from typing import Self


class Probe:
    """Calls `ready` in a thread until it is true, so that a call which hangs delays no deadline."""

    def __init__(self, ready: Callable[[], object] | None) -> None:
        self.answered = threading.Event()
        # What the last call raised, as the end of a sentence.
        self.last_error = ""
        self._over = threading.Event()
        if ready:
            threading.Thread(target=self._ask, args=(ready,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def _ask(self, ready: Callable[[], object]) -> None:
        while not self._over.is_set():
            try:
                if ready():
                    self.answered.set()
                    return
                self.last_error = ""
            except Exception as error:
                self.last_error = f" ({str(error) or type(error).__name__})"
            self._over.wait(0.05)
