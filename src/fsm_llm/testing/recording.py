"""A model's answers to a file's tests, kept in a file beside it.

A secret in an answer came from the test, so the recording points to it there:
`<<steps.1.user 10:14>>` stands for those characters of that message.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from fsm_llm.dialog.grounding import spans
from fsm_llm.dialog.masking import HIDDEN
from fsm_llm.formats import wording
from fsm_llm.formats.load import read_document
from fsm_llm.runtime.template import as_text
from fsm_llm.testing.cases import Case
from fsm_llm.testing.secrets import Secrets
from fsm_llm.types import ConfigurationError, DefinitionError, Json, Problem, Record

FORMAT = 1
AGAIN = "record it again with --record"
_POINTER = re.compile(r"<<([\w.-]+) (\d{1,9}):(\d{1,9})>>")


def _is_call(entry: Record) -> Record:
    has_keys = {"step", "leaf", "prompt"} <= entry.keys()
    if "json" in entry:
        json.loads(str(entry["json"]))
    texts = (entry.get("json"), entry.get("error"))
    if not (has_keys and ("answer" in entry or any(isinstance(each, str) for each in texts))):
        raise ValueError("a call needs `step`, `leaf`, `prompt` and `answer`")
    return entry


class Take(BaseModel):
    """One test's tries."""

    model_config = ConfigDict(defer_build=True)
    model: str
    now: Annotated[float, Field(ge=0, le=1e11)]
    trials: Annotated[list[list[Annotated[Record, AfterValidator(_is_call)]]], Field(min_length=1)]


class Recording(BaseModel):
    model_config = ConfigDict(defer_build=True)
    fsm_llm_recording: Literal[1]
    tests: dict[str, Take]


def recording_of(tests: Path) -> Path:
    """bank.test.yaml has bank.recording.json."""
    return tests.with_name(f"{tests.stem.removesuffix('.test')}.recording.json")


def read_recording(path: Path) -> dict[str, Take]:
    """By the test's name. There are none if there is no file."""
    if not path.exists():
        return {}
    try:
        document = read_document(str(path), AGAIN)
    except DefinitionError as error:
        raise DefinitionError(error.problems, str(path)) from None
    data, problems = document.data, document.problems
    version = data.get("fsm_llm_recording") if isinstance(data, dict) else None
    if type(version) is int and version > FORMAT:
        message = f"this is format {version}, and this release reads up to {FORMAT}"
        problems = [Problem(("fsm_llm_recording",), message, "upgrade fsm-llm")]
    elif not problems:
        try:
            return Recording.model_validate(data).tests
        except ValidationError as failure:
            first = failure.errors(include_url=False)[0]
            at = tuple(first["loc"])
            is_missing = first["type"] == "missing"
            fault = wording.missing(at) if is_missing else wording.wrong_value(at, [first])
            problems = [Problem(at, fault.message, f"delete the file, and {AGAIN}")]
    raise DefinitionError(document.locate(problems), str(path))


def write_recording(path: Path, takes: dict[str, Take]) -> None:
    data = Recording(fsm_llm_recording=1, tests=takes).model_dump()
    draft = path.with_name(f".{path.name}.{os.getpid()}")  # so that a crash leaves the old one
    try:
        text = json.dumps(data, indent=1, ensure_ascii=False)
        draft.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    except OSError as error:
        raise ConfigurationError(f"{path} cannot be written: {error.strerror}") from None


def concealed(tape: list[Record], case: Case, secrets: Secrets) -> tuple[list[Record], bool]:
    """The tape without secrets; and whether they can all be put back."""
    sources, lost = dict(_texts(case.model_dump(mode="json", exclude_unset=True))), []

    def pointer(secret: str) -> str:
        for place, text in sources.items():
            if (start := text.find(secret)) >= 0:
                return f"<<{place} {start}:{start + len(secret)}>>"
        lost.append(secret)
        return HIDDEN

    def conceal(value: Json) -> Json:
        text = as_text(value)
        if not isinstance(value, str):
            return pointer(text) if text in secrets.known and value is not True else value
        found = {text[a:b] for secret in secrets.known for a, b in spans(secret, text)}
        found |= {secret for secret in secrets.known if secret in text}
        either = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        return re.sub(either, lambda match: pointer(match[0]), text) if found else text

    return [*map(_packed, _with_answers(tape, conceal))], not lost


def _packed(entry: Record) -> Record:
    """As text, since the order of an answer's keys reaches prompts, and formatters sort keys."""
    if not isinstance(entry.get("answer"), dict):
        return entry
    rest = {key: value for key, value in entry.items() if key != "answer"}
    return {**rest, "json": json.dumps(entry["answer"], ensure_ascii=False)}


def restored(tape: list[Record], case: Case) -> list[Record]:
    sources = dict(_texts(case.model_dump(mode="json", exclude_unset=True)))

    def secret(match: re.Match[str]) -> str:
        return sources[match[1]][int(match[2]) : int(match[3])] if match[1] in sources else match[0]

    tape = [x | {"answer": json.loads(str(x["json"]))} if "json" in x else x for x in tape]
    return _with_answers(tape, lambda x: _POINTER.sub(secret, x) if isinstance(x, str) else x)


def _with_answers(tape: list[Record], change: Callable[[Json], Json]) -> list[Record]:
    def changed(value: Json) -> Json:
        if isinstance(value, dict):
            return {key: changed(item) for key, item in value.items()}
        return list(map(changed, value)) if isinstance(value, list) else change(value)

    return [x | {"answer": changed(x["answer"])} if "answer" in x else x for x in tape]


def _texts(value: Json, place: str = "") -> Iterator[tuple[str, str]]:
    """What goes into the run, by its place in the test. Expectations may change freely."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            is_name = (place, key) in (("", "name"), ("", "description"))
            if key != "expect" and not is_name and re.fullmatch(r"[\w-]+", str(key)):
                yield from _texts(item, f"{place}.{key}" if place else str(key))
    else:
        yield place, as_text(value)
