"""A model whose answers are kept on disk."""

from __future__ import annotations

import hashlib
import json
import os
import time
from pathlib import Path

from fsm_llm import LLMResponseError
from fsm_llm.oracles import connect
from fsm_llm.runtime import Request
from fsm_llm.types import Json

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "fsm-llm-benchmarks"


class Model:
    """With it, a run can be scored again, or taken up where it stopped."""

    def __init__(self, name: str, folder: Path, **options: Json) -> None:
        self._name, self._folder = name, folder
        self._oracle = connect(name, temperature=0, **options)
        # What each answer took when the model gave it, whether in this run or an earlier one.
        self.seconds: list[float] = []

    def answer(self, request: Request) -> Json:
        asked = [self._name, request.messages, request.schema, request.model, request.temperature]
        file = self._folder / f"{hashlib.sha256(json.dumps(asked).encode()).hexdigest()}.json"
        if not file.exists():
            began = time.perf_counter()
            try:
                entry = {"answer": self._oracle.ask(request, self)}
            except LLMResponseError as error:
                entry = {"error": str(error)}
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(entry | {"seconds": time.perf_counter() - began}), "utf-8")
            draft.replace(file)  # whole or not at all
        entry = json.loads(file.read_text("utf-8"))
        self.seconds.append(entry["seconds"])
        if "error" in entry:
            raise LLMResponseError(entry["error"])
        return entry["answer"]

    # It is its own `Watcher`, and has no use for the news.
    def sending(self) -> None: ...
    def text(self, piece: str) -> None: ...
    def spent(self, tokens_in: int, tokens_out: int, dollars: float | None) -> None: ...
