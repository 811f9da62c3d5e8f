"""A machine in Graphviz's DOT language."""

from __future__ import annotations

from html import escape

from fsm_llm.machine.definition import FSMDefinition
from fsm_llm.machine.diagram.lettering import one_line, wrap
from fsm_llm.machine.diagram.outline import Edge, Node, outline

_LABEL_WIDTH = 44


def to_dot(definition: FSMDefinition) -> str:
    nodes = outline(definition)
    # Names go in labels alone, where no keyword or port syntax can mistake them.
    ids = {key: f"s{number}" for number, key in enumerate(nodes)}
    lines = [
        f'graph [label=<{_escape(one_line(definition.name))}>, labelloc=t, fontname="Helvetica"]',
        'node [shape=box, style=rounded, fontname="Helvetica", fontsize=11, margin="0.15,0.1"]',
        'edge [fontname="Helvetica", fontsize=10]',
        "start [shape=point, width=0.15]",
    ]
    lines += [f"{ids[key]} [{_node_attributes(node)}]" for key, node in nodes.items()]
    lines += [f"start -> {ids[key]}" for key, node in nodes.items() if node.is_initial]
    lines += [
        f"{ids[key]} -> {ids[edge.target]}{_edge_attributes(edge)}"
        for key, node in nodes.items()
        for edge in node.edges
    ]
    return "digraph machine {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _node_attributes(node: Node) -> str:
    label = "<br/>".join([f"<b>{_escape(node.name) or ' '}</b>", *_lines(node.label())])
    final = ", peripheries=2" * node.is_final
    work = ', style=filled, fillcolor="#eef2f7"' * node.is_work
    return f"label=<{label}>{final}{work}"


def _edge_attributes(edge: Edge) -> str:
    label = "".join(f' {line} <br align="left"/>' for line in _lines(edge.label()))
    error = ', style=dashed, color="#b3261e", fontcolor="#b3261e"' * edge.is_error
    return f" [label=<{label}>{error}]" if label else ""


def _lines(texts: list[str]) -> list[str]:
    return [_escape(line) for text in texts for line in wrap(text, _LABEL_WIDTH)]


def _escape(text: str) -> str:
    # Graphviz expands \N and its like even in HTML labels, and drops a text that is only "]".
    return escape(text, quote=False).replace("\\", "\\\\").replace("]", "&#93;")
