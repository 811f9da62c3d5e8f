"""Earlier import paths, the checking helpers, and the two context helpers."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import fsm_llm
from fsm_llm import ContextCompactor, FSMValidator, WorkingMemory, create_handler
from fsm_llm.compat.paths import PATHS
from tests.compat.flows import SIGNUP, signup


@pytest.mark.parametrize("path", PATHS)
def test_an_earlier_path_has_the_packages_own_objects(path):
    module = import_module(path)
    for name in PATHS[path].split():
        assert getattr(module, name) is getattr(fsm_llm, name)


@pytest.mark.parametrize(
    "line",
    [
        "from fsm_llm.runtime._litellm import LLMInterface",
        "from fsm_llm.dialog.api import API",
        "import fsm_llm; fsm_llm.state_models.FSMRun; fsm_llm.fsm.LLMStateMachine",
    ],
)
def test_an_earlier_path_can_be_the_first_import(line):
    done = subprocess.run([sys.executable, "-c", line], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_checking_and_drawing():
    Path("flow.json").write_text(json.dumps(SIGNUP))
    report = fsm_llm.validate_fsm_from_file("flow.json")
    assert report.as_dict() == {"is_valid": True, "errors": [], "warnings": []}
    assert not fsm_llm.validate_fsm_from_file("absent.json").is_valid
    report = FSMValidator({**SIGNUP, "initial_state": "nam"}).validate()
    assert not report.is_valid
    assert "did you mean 'name'" in report.errors[0]
    assert report.errors[0] in str(report)
    assert fsm_llm.load_fsm_from_file("flow.json").initial_state == "name"
    drawn = fsm_llm.visualize_fsm_from_file("flow.json", "compact")
    assert drawn == fsm_llm.visualize_fsm_ascii(SIGNUP, style="compact")
    assert "done" in drawn


def test_working_memory():
    memory = WorkingMemory()
    memory.set("scratch", "town", "Rome")
    memory.set("core", "town", "Oslo")
    memory.set("metadata", "from", "Oslo")
    memory = WorkingMemory.from_dict(memory.to_dict())
    assert (memory.get("metadata", "from"), memory.get("none", "x", 1)) == ("Oslo", 1)
    assert memory.get_all_data() == {"town": "Oslo"}
    assert memory.search("OSL") == memory.search("town", limit=1) == [("core", "town", "Oslo")]
    assert [memory.delete("core", "town"), memory.delete("core", "town")] == [True, False]
    with pytest.raises(ValueError, match="buffer"):
        WorkingMemory.from_dict({"core": 1})


def test_the_compactors_methods_are_handlers():
    compactor = ContextCompactor({"draft"}, {"age": {"hint"}})
    compact = create_handler().at("pre_processing").do(compactor.compact)
    api = signup(handlers=[compact, create_handler().on_state_entry().do(compactor.prune)])
    cid, _ = api.start_conversation({"draft": 1, "hint": 2})
    api.converse("hi", cid)
    assert api.get_data(cid) == {"hint": 2}
    api.converse("name=Al", cid)
    assert api.get_data(cid) == {"name": "Al"}
    with pytest.raises(ValueError, match="list or a set"):
        ContextCompactor("draft")
