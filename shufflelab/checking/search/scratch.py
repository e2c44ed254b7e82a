"""An index that one run has to itself. Whatever a student wrote is checked before it is sent."""

import secrets
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from threading import Thread
from typing import Any

from shufflelab.checking.search import grammar
from shufflelab.engines import servers
from shufflelab.engines.search import connect
from shufflelab.engines.search.client import (
    NotNow,
    Refused,
    Search,
    Unavailable,
    as_json,
    cause_of,
    require_whole,
)
from shufflelab.errors import ShufflelabError
from shufflelab.failures import AnswerFailed, BrokenContract

PREFIX = "shufflelab-scratch-"
SECONDS = 10
"""For one search, on the server."""
MOST_ACTIONS = 500
_ABANDONED_AFTER = 3600


class Scratch:
    """The name is the grader's choice, and no body can name another."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._name = f"{PREFIX}{int(time.time())}-{secrets.token_hex(8)}"
        self.fits: bytes | None = None
        """The definition for which it is as good as a new index, once it has been emptied."""
        self._ids: set[str] = set()
        self._leftovers: list[Any] = []

    def create(self, definition: Any) -> None:
        grammar.check_definition(definition)
        try:
            self._search.put(f"/{self._name}", definition)
        except Refused as refusal:
            if refusal.status != 400 or refusal.kind.startswith(("resource_", "validation_")):
                raise _ours(refusal) from None
            raise AnswerFailed(f"The server refused the index: {refusal.reason}") from None
        if definition.get("mappings", {}).get("dynamic") == "strict":  # no document adds a field
            self.fits = as_json(definition)

    def empty(self) -> None:
        """Its documents are deleted as part of the next request."""
        self._leftovers += [{"delete": {"_id": id}} for id in sorted(self._ids)]
        self._ids = set()

    def delete(self) -> None:
        with suppress(ShufflelabError, NotNow):  # `_tidy` deletes it later
            self._search.once("DELETE", f"/{self._name}")

    def settings(self) -> dict[str, Any]:
        """As the server understood them."""
        return dict(self._search.get(f"/{self._name}/_settings")[self._name]["settings"]["index"])

    def fill(self, documents: Mapping[Any, Any]) -> list[str]:
        """Index the grader's own documents, by `_id`. Returns why any were refused."""
        pairs = (({"index": {"_id": id}}, source) for id, source in documents.items())
        return self._bulk(line for pair in pairs for line in pair)

    def bulk(self, lines: Any) -> list[str]:
        """Send an answer's actions and documents. Returns why any were refused."""
        if not isinstance(lines, list) or not lines or len(lines) % 2:
            raise BrokenContract("It must yield two lines for each document: action, then source.")
        if len(lines) > 2 * MOST_ACTIONS:
            raise BrokenContract(f"It yielded {len(lines):,} lines, far more than are needed.")
        for number, line in enumerate(lines, 1):
            check = grammar.check_action if number % 2 else grammar.check_document
            check(line, f"line {number}")
        return self._bulk(lines)

    def search(self, body: Any) -> Any:
        """The whole reply. A failure is the answer's only if our own query then succeeds."""
        grammar.check_search(body)
        self._bulk([])
        try:
            return self._timed(body)
        except AnswerFailed:
            self._prove_server()
            return self._timed(body)

    def _bulk(self, lines: Iterable[Any]) -> list[str]:
        content = b"".join(as_json(line) + b"\n" for line in chain(self._leftovers, lines))
        self._leftovers = []
        if not content:
            return []
        wanted = "items.*.error,items.*.status,items.*._id"
        path = f"/{self._name}/_bulk?refresh=true&filter_path={wanted}"
        try:
            # Never sent twice, which would double what has no `_id`.
            items = self._search.once("POST", path, content).json()["items"]
        except NotNow as busy:
            raise Unavailable("The search server is too busy to take documents.") from busy
        except Refused as refusal:
            if refusal.status != 400:
                raise _ours(refusal) from None
            self.fits = None
            return [refusal.reason]
        results = [result for item in items if "delete" not in item for result in item.values()]
        emptied = all(item["delete"]["status"] == 200 for item in items if "delete" in item)
        if not emptied or any(each["status"] not in (200, 201, 400, 409) for each in results):
            raise Unavailable("The search server could not take documents.")
        self._ids.update(each["_id"] for each in results if "error" not in each)
        return [cause_of(each["error"])[1] for each in results if each["status"] == 400]

    def _timed(self, body: Any) -> Any:
        def attempt() -> Any:
            path = f"/{self._name}/_search?timeout={SECONDS}s&request_cache=false"
            reply = self._search.once("POST", path, as_json(body)).json()
            if reply.get("timed_out"):
                raise AnswerFailed(f"It was still running after {SECONDS} seconds.", "too slow")
            if failures := reply.get("_shards", {}).get("failures"):
                raise Refused(500, *cause_of(failures[0].get("reason")))
            require_whole(reply)
            return reply

        try:
            return self._search.patiently(attempt)
        except Refused as refusal:
            if refusal.status not in (400, 500):
                raise _ours(refusal) from None
            raise AnswerFailed(f"The server refused the body: {refusal.reason}") from None
        except Unavailable:  # whose message may quote a hidden case
            raise Unavailable("The search server stopped answering.") from None

    def _prove_server(self) -> None:
        with suppress(AnswerFailed):
            if self._timed({"size": 1000, "sort": ["_doc"]})["took"] < SECONDS * 1000 / 5:
                return
        raise Unavailable("The search server is failing, or too busy to be timed.")


class Indices:
    """The indices of one check. Making one takes longer than a small case, so one is kept."""

    def __init__(self) -> None:
        self._search: Search | None = None
        self._taken: list[Scratch] = []
        self._spare: Scratch | None = None

    def take(self, definition: Any) -> Scratch:
        """An empty index."""
        spare, self._spare = self._spare, None
        if spare and spare.fits == as_json(definition):
            self._taken.append(spare)
            return spare
        if spare:
            spare.delete()
        self._search = self._search or _connected()
        self._taken.append(scratch := Scratch(self._search))
        scratch.create(definition)
        return scratch

    def hand_back(self) -> None:
        """End a run."""
        while self._taken:
            if (scratch := self._taken.pop()).fits and not self._spare:
                scratch.empty()
                self._spare = scratch
            else:
                scratch.delete()

    def close(self) -> None:
        """Delete them all, while the verdict is shown. The next `take` connects again."""
        if self._search:
            ours = list(filter(None, [*self._taken, self._spare]))
            Thread(target=_tidy, args=(self._search, ours)).start()
        self._search, self._taken, self._spare = None, [], None


def _connected() -> Search:
    if not servers.status("search").running:  # a node that was stopped on purpose stays so
        servers.up("search", report=partial(print, flush=True))
    return connect()


def _tidy(search: Search, ours: list[Scratch]) -> None:
    """Also delete the indices that killed graders and kernels left. A later check tries again."""
    with search, suppress(ShufflelabError, NotNow):
        for scratch in ours:
            scratch.delete()
        for name in search.once("GET", f"/{PREFIX}*/_alias").json():
            made = name.removeprefix(PREFIX).partition("-")[0]
            if made.isdecimal() and int(made) < time.time() - _ABANDONED_AFTER:
                search.once("DELETE", f"/{name}")


def _ours(refusal: Refused) -> Unavailable:
    return Unavailable(f"The search server refused the grader ({refusal.status} {refusal.kind}).")
