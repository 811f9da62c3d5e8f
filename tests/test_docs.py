"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bots import ROOT
from tests.servers import ChatServer

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```(.*)\n((?s:.*?))^```$", page.read_text(encoding="utf-8"), re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "python" in dict(blocks(p))], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, monkeypatch):
    """A block whose first line names a file is saved as that file, for the blocks after it."""
    script, commands = [], []
    for language, text in blocks(page):
        if name := re.match(r"# ([\w.]+\.(?:py|yaml))\n", text):
            Path(name[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            script.append(text)
        elif language == "sh" and page.name in ("quickstart.md", "testing.md", "checking.md"):
            commands += [
                shlex.split(line)[1:] for line in text.splitlines() if line.startswith("fsm-llm ")
            ]
    with ChatServer(lambda body: {} if "response_format" in body else "Hello!") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        for arguments in (
            ["-c", "\n".join(script)],
            *(["-m", "fsm_llm", *each] for each in commands),
        ):
            done = subprocess.run(
                [sys.executable, *arguments], input="", capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr


@every_page
def test_links(page):
    for path, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
