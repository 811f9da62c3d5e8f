import os
import re
import subprocess
import sys

import pytest

from tests.bots import ROOT

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def soak(*args):
    command = [sys.executable, ROOT / "benchmarks/soak.py", "--interval=0.05", "--folder=.", *args]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert not done.stderr
    figures = re.findall(r"^ *(.+?)  +([\d,]+)", done.stdout, re.MULTILINE)
    return done.returncode, {name: int(count.replace(",", "")) for name, count in figures}


def test_a_few_kills_lose_and_repeat_nothing():
    status, figures = soak("--kills=10")
    assert (status, figures["kills"]) == (0, 10), figures
    assert (figures["turns lost"], figures["double payments"]) == (0, 0)


def test_the_audit_notices_a_lost_conversation():
    status, figures = soak("--kills=1", "--sabotage=store")
    assert (status, figures["turns lost"]) == (1, 6)
