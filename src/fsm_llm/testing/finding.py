"""From what a caller names (files, folders, flows) to test files, each with its flow."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fsm_llm.apps import BUNDLED
from fsm_llm.formats.load import read_document
from fsm_llm.testing.flows import IN_PYTHON, find_flow
from fsm_llm.types import ConfigurationError, DefinitionError, Json

SUFFIXES = (".test.yaml", ".test.yml")
_FLOW_SUFFIXES = (".json", ".yaml", ".yml")
_UNSEARCHED = ("node_modules", "site-packages", "__pycache__")


def find_files(targets: Sequence[str]) -> list[tuple[Path, str | None]]:
    """Each file, with the flow that stands in for its own, if the targets name one."""
    files: list[Path] = []
    flows: list[str] = []
    for target in targets or ["."]:
        path = Path(os.path.expanduser(target))
        if os.path.isdir(path):
            if not (found := list(_under(path))):
                raise ConfigurationError(f"there is no *{SUFFIXES[0]} in {path.resolve()}")
            files += found
        elif target.endswith(SUFFIXES) or _key_in(path, "tests") is not None:
            files.append(path)
        else:
            flows.append(target)
    if not files:
        return [(path, flow) for flow in dict.fromkeys(flows) for path in _beside(flow)]
    if len(flows) > 1:
        raise ConfigurationError(f"test files take one flow, not {flows[0]} and {flows[1]}")
    return [(path, flows[0] if flows else None) for path in _each_once(files)]


def flow_beside(tests: Path) -> str | None:
    """bank.test.yaml is about bank.json, unless it says otherwise."""
    names = (tests.stem.removesuffix(".test") + suffix for suffix in _FLOW_SUFFIXES)
    return next((x for x in names if x != tests.name and tests.with_name(x).is_file()), None)


def tests_for(flow: str) -> Path:
    """Where a flow's own tests belong."""
    match = IN_PYTHON.fullmatch(flow)
    path = Path(os.path.expanduser(match[1] if match else flow))
    return path.with_name(path.stem + SUFFIXES[0])


def named_from(folder: Path, flow: str) -> str:
    """The flow as a test file in this folder names it."""
    if flow in BUNDLED and not os.path.isfile(flow):
        return flow
    try:
        return Path(os.path.relpath(os.path.expanduser(flow), folder)).as_posix()
    except ValueError:  # on another drive
        return os.path.abspath(flow)


def _under(folder: Path) -> Iterator[Path]:
    for home, folders, names in os.walk(folder):
        folders[:] = sorted(x for x in folders if x[0] != "." and x not in _UNSEARCHED)
        yield from (Path(home, x) for x in sorted(names) if x.endswith(SUFFIXES) and x[0] != ".")


def _beside(flow: str) -> list[Path]:
    """The files in its folder that name it, or that have its name and name no other."""
    own, app = tests_for(flow), None if os.path.isfile(flow) else BUNDLED.get(flow)
    found = [tests_for(str(app.path))] if app else []
    for path in sorted(x for suffix in SUFFIXES for x in own.parent.glob(f"*{suffix}")):
        named = _key_in(path, "flow")
        is_named = os.path.normpath(str(named)) == named_from(own.parent, flow)
        if is_named or (not named and path.stem == own.stem):
            found.append(path)
    if not found:
        find_flow(flow)  # it may be the name that is wrong
        cure = f"write {own}, or make one with: fsm-llm test {flow} --generate"
        raise ConfigurationError(f"no test file beside {flow} is about it; {cure}")
    return _each_once(found)


def _each_once(paths: list[Path]) -> list[Path]:
    return list({os.path.realpath(path): path for path in paths}.values())


def _key_in(path: Path, key: str) -> Json:
    with suppress(DefinitionError):
        if os.path.isfile(path) and isinstance(data := read_document(str(path), "").data, dict):
            return data.get(key)
    return None
