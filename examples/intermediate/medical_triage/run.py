"""Rules decide, and the model only listens. A demonstration, not medical advice."""

import sys
from pathlib import Path

from fsm_llm import Program
from fsm_llm.cli import chat

if __name__ == "__main__":
    sys.exit(chat(Program.from_fsm(Path(__file__).with_name("triage.yaml"))))
