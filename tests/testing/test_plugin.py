"""The pytest plug-in, as an installed package gives it."""

import subprocess
import sys
from pathlib import Path

from fsm_llm.testing import dump_tests
from tests.testing.files import PAY, PIN, save


def pytest_in_a_process(*arguments):
    others = [f"-pno:{name}" for name in ("hypothesispytest", "langsmith_plugin", "anyio")]
    command = [sys.executable, "-m", "pytest", *others, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_each_test_is_an_item_and_a_failure_shows_the_conversation():
    tests = [
        {"name": "pays", "steps": [PIN, PAY]},
        {"name": "goes wrong", "steps": [{**PIN, "expect": {"state": "sent"}}]},
        {"name": "has a goal", "goal": "Pay", "expect": {"state": "sent"}},
    ]
    save(text=dump_tests("bank.json", tests))
    Path("slip.test.yml").write_text("tests: [{nmae: a}]")
    out = pytest_in_a_process("--continue-on-collection-errors").stdout
    assert "1 failed, 1 passed, 1 skipped, 1 error" in out
    assert "FAILED bank.test.yaml::goes wrong" in out
    assert "you> it is [hidden]" in out
    assert "the state is 'details', expected 'sent'" in out
    assert "line 1, column 10: tests[0].nmae: unknown key 'nmae'; did you mean 'name'?" in out
    assert "Traceback" not in out


def test_it_loads_nothing_heavy_for_other_tests():
    Path("test_other.py").write_text(
        "import sys\n"
        "def test():\n"
        "    assert 'fsm_llm.testing.plugin' in sys.modules\n"
        "    assert not {'pydantic', 'yaml', 'fsm_llm.runtime'} & sys.modules.keys()\n"
    )
    assert "1 passed" in pytest_in_a_process().stdout
