"""`fsm-llm --mode validate --fsm FILE`, the spelling of earlier releases."""

from __future__ import annotations

import argparse

from fsm_llm.cli.target import default_target

# In this spelling, every mode takes the flags of the others and ignores them.
_FLAGS = {
    "run": [("--history-size", "-n"), ("--message-length", "-l")],
    "validate": [],
    "check": [],
    "test": [],
    "visualize": [("--style", "-s")],
}


def with_command(args: list[str]) -> list[str]:
    """The arguments, led by the command that they stand for."""
    if not args:
        return ["run"] if default_target() else []
    if not args[0].startswith("-") or args[0] in ("-h", "--help"):
        return args
    if "--version" in args or "-v" in args:
        return ["--version"]
    parser = argparse.ArgumentParser("fsm-llm", add_help=False, allow_abbrev=False)
    parser.add_argument("--mode", choices=list(_FLAGS), default="run")
    mode = parser.parse_known_args(args)[0].mode
    for owner, flags in _FLAGS.items():
        for names in flags if owner != mode else []:
            parser.add_argument(*names)
    return [mode, *parser.parse_known_args(args)[1]]
