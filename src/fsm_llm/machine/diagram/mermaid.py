"""A machine as a Mermaid flowchart, which GitHub and most documentation tools draw."""

from __future__ import annotations

import re

from fsm_llm.machine.definition import FSMDefinition
from fsm_llm.machine.diagram.outline import Node, outline

# All that Mermaid, or the HTML, Markdown, maths and icons inside its labels, could act on.
_SPECIAL = re.compile(
    r"""["#$%&*<>\\`|~]|:(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|(?<=direction) """
)
_HEADING = '%%{init: {"flowchart": {"wrappingWidth": 300}}}%%\nflowchart TD\n'


def to_mermaid(definition: FSMDefinition) -> str:
    nodes = outline(definition)
    # Names go in labels alone, as a state may be called `end` or `class`, or hold a space.
    ids = {key: f"s{number}" for number, key in enumerate(nodes)}
    lines = ["start(( ))"]
    lines += [ids[key] + _shape(node) for key, node in nodes.items()]
    lines += [f"start --> {ids[key]}" for key, node in nodes.items() if node.is_initial]
    for key, node in nodes.items():
        for edge in node.edges:
            label = "<br>".join(map(_escape, edge.label()))
            arrow = ("-.->" if edge.is_error else "-->") + (f'|"{label}"|' if label else "")
            lines.append(f"{ids[key]} {arrow} {ids[edge.target]}")
    lines.append("style start fill:#555,stroke:#555")
    if finals := [ids[key] for key, node in nodes.items() if node.is_final]:
        lines += ["classDef final stroke-width:4px", f"class {','.join(finals)} final"]
    return _HEADING + "".join(f"    {line}\n" for line in lines)


def _shape(node: Node) -> str:
    label = "<br>".join([f"<b>{_escape(node.name)}</b>", *map(_escape, node.label())])
    if node.is_final:
        return f'(["{label}"])'
    return f'[["{label}"]]' if node.is_work else f'("{label}")'


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", text)
