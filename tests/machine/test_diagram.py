"""Diagrams show what a machine does, and keep an author's text as text."""

import json
import os
import re
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from fsm_llm.machine import FSMDefinition
from fsm_llm.machine.diagram import infix, to_dot, to_mermaid, to_text
from fsm_llm.types import ConfigurationError

FLOWS = Path(__file__).parents[3] / "shared/data/flows"
A, B, C = ({"var": name} for name in "abc")
DOOR = FSMDefinition.model_validate(
    {
        "name": "door",
        "initial_state": "ask",
        "fields": {"code": {"sensitive": True}},
        "invariants": [{"state": "open", "requires": {"var": "ok"}}],
        "states": {
            "open": {"response_instructions": "Welcome them."},
            "ask": {
                "purpose": "Get the code",
                "required_context_keys": ["code"],
                "say": "Code?",
                "transitions": [
                    {"target_state": "bye", "priority": 2, "description": "They give up"},
                    {
                        "target_state": "check",
                        "priority": 1,
                        "conditions": [{"requires_context_keys": ["code"]}],
                    },
                ],
            },
            "check": {
                "invoke": {
                    "tool": "unlock",
                    "args": {"code": {"var": "code"}, "door": 2},
                    "into": "ok",
                    "on_error": "bye",
                },
                "transitions": [
                    {"target_state": "ask", "priority": 0, "set": {"code": None, "late": True}},
                    {"target_state": "open", "conditions": [{"logic": {"var": "ok"}}]},
                ],
            },
            "bye": {},
        },
    }
)
AWKWARD = [
    "end",
    "node",
    'say "hi" <b>&amp; #35;',
    "予約を確認する" * 9,
    "\\N back\\",
    "]",
    "a|b]) --> `c` %%{init}%% $$x$$",
    "direction LR",
    "\x1b[2J\x9b\u202e\ntwo lines",
]
ODD = FSMDefinition.model_validate(
    {
        "name": AWKWARD[2],
        "description": AWKWARD[-1],
        "initial_state": "end",
        "states": {
            name: {
                "say": name,
                "transitions": [{"target_state": to, "conditions": [{"description": name}]}],
            }
            for name, to in pairwise([*AWKWARD, "nowhere"])
        },
    }
)


def test_minimal():
    assert to_text(DOOR, "minimal").splitlines() == [
        "door: 4 states, 5 transitions",
        "",
        "ask (initial) ─→ check, bye",
        "open (final)",
        "check         ─→ open, ask, bye (on error)",
        "bye (final)",
    ]


def test_compact():
    assert to_text(DOOR, "compact").splitlines()[2:] == [
        "ask (initial)",
        " │ asks code (sensitive)",
        ' │ says "Code?"',
        " ├─→ check  if has code [priority 1]",
        ' └─→ bye    if "They give up" [priority 2]',
        "",
        "open (final)",
        "   requires ok",
        "",
        "check",
        " │ calls unlock(code, door=2) into ok",
        " ├─→ open  if ok",
        " ├─→ ask   otherwise",
        " │         clear code, set late = true",
        " └─→ bye   on error",
        "",
        "bye (final)",
    ]


def test_full_adds_boxes_and_prose():
    assert to_text(DOOR).splitlines()[2:16] == [
        "┌────────────────────────────────────────┐",
        "│ ask (initial)                          │",
        "│  purpose  Get the code                 │",
        "│  asks     code (sensitive)             │",
        '│  says     "Code?"                      │',
        "└┬───────────────────────────────────────┘",
        " ├─→ check  if has code [priority 1]",
        ' └─→ bye    if "They give up" [priority 2]',
        "",
        "╔════════════════════════════════════════╗",
        "║ open (final)                           ║",
        "║  requires ok                           ║",
        "║  replies  Welcome them.                ║",
        "╚════════════════════════════════════════╝",
    ]


def test_an_unknown_style():
    with pytest.raises(ConfigurationError, match="did you mean 'compact'"):
        to_text(DOOR, "compat")


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ({"and": [{">=": [A, 18]}, {"!": B}]}, "a >= 18 and not b"),
        ({"and": [{"or": [A, B]}, C]}, "(a or b) and c"),
        ({"or": [{"and": [A, B]}, C]}, "a and b or c"),
        ({"!": {"==": [A, "é"]}}, 'not (a == "é")'),
        ({"==": [{"<": [A, B]}, C]}, "(a < b) == c"),
        ({"-": [A, {"-": [B, C]}]}, "a - (b - c)"),
        ({"*": [{"+": [A, 1]}, {"-": B}]}, "(a + 1) * (-b)"),
        ({"<=": [1, A, 9]}, "1 <= a <= 9"),
        ({"in": [A, ["x", None]]}, 'a in ["x", null]'),
        ({"or": [*({"in": [word, A]} for word in "xyz"), B]}, 'any("x", "y", "z") in a or b'),
        ({">": [{"var": ["a", 0]}, 2]}, "(a ?? 0) > 2"),
        ({"if": [A, 1, B, 2, 3]}, "if a then 1 else if b then 2 else 3"),
        ({"missing": ["a", "b"]}, 'missing("a", "b")'),
        ({"and": []}, "and()"),
        ({}, "{}"),
    ],
)
def test_infix(rule, text):
    assert infix(rule) == text


@pytest.mark.parametrize("width", [40, 61, 88])
@pytest.mark.parametrize("style", ["full", "compact", "minimal"])
def test_text_fits_and_holds_no_controls(style, width):
    lines = to_text(ODD, style, width).splitlines()
    assert max(map(cell_len, lines)) <= width
    assert all(line.isprintable() for line in lines)
    assert len({cell_len(line) for line in lines if line.startswith(tuple("┌│└"))}) <= 1


def test_mermaid():
    lines = [line.strip() for line in to_mermaid(DOOR).splitlines()]
    assert {
        "flowchart TD",
        "start --> s0",
        's1(["<b>open</b><br>requires ok"])',
        's2[["<b>check</b><br>calls unlock(code, door=2) into ok"]]',
        's0 -->|"[1] if has code"| s2',
        's2 -.->|"on error"| s3',
        "class s1,s3 final",
    } <= set(lines)


def test_mermaid_keeps_text_inside_labels():
    body = to_mermaid(ODD).split("flowchart TD")[1]
    labels = [re.sub("</?b>|<br>", " ", label) for label in re.findall('"(.*?)"', body)]
    assert not any(re.search(r"[<>&`|%$\\]|#(?!\d+;)|direction LR", label) for label in labels)
    assert "end" not in re.sub('".*?"', "", body)
    shown = re.sub(r"#(\d+);", lambda match: chr(int(match[1])), "".join(labels))
    assert all(name in shown for name in AWKWARD[:-1])


def test_dot():
    dot = to_dot(DOOR)
    assert "s1 [label=<<b>open</b><br/>requires ok>, peripheries=2];" in dot
    assert re.search(r"s2 -> s3 .*on error.*style=dashed", dot)


@pytest.mark.skipif(not (shutil.which("dot") or os.getenv("CI")), reason="Graphviz is absent")
def test_graphviz_draws_the_text_as_written():
    drawn = subprocess.run(["dot", "-Tsvg"], input=to_dot(ODD).encode(), capture_output=True)
    assert drawn.returncode == 0
    texts = {text.text for text in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")}
    assert set(AWKWARD[:-1]) <= texts


@pytest.mark.skipif(not FLOWS.is_dir(), reason="the sample flows are not beside the project")
def test_every_sample_flow_is_drawn_whole():
    for path in FLOWS.glob("*.json"):
        definition = FSMDefinition.model_validate(json.loads(path.read_bytes()))
        moves = sum(len(state.targets) for state in definition.states.values())
        assert to_text(definition).count("─→") == moves
        assert to_mermaid(definition).count("-->") == to_dot(definition).count(" -> ") == moves + 1
