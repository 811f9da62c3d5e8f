"""What a diagram shows of a term: its calls, in the order in which they may come."""

from __future__ import annotations

from collections.abc import Mapping

from fsm_llm.machine.diagram.lettering import one_line, shorten
from fsm_llm.machine.diagram.outline import Edge, Fact, Node
from fsm_llm.runtime.terms import Abs, App, Case, Combinator, Fix, Leaf, Term, Var, children, walk
from fsm_llm.runtime.terms import CombinatorOp as Op

# The loose ends of what is drawn so far: a node, and what must hold for the way on from it.
Ends = list[tuple[str, str]]


def flow(term: Term) -> dict[str, Node]:
    drawing = _Drawing()
    drawing.add("end", drawing.draw(term, drawing.add("start", []), {}, True), is_final=True)
    return drawing.nodes


class _Drawing:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}

    def add(self, name: str, ends: Ends, *facts: Fact, is_final: bool = False) -> Ends:
        key = name = one_line(name)
        if key in self.nodes:
            key = f"{name} #{len(self.nodes)}"
        shown = [(verb, one_line(text)) for verb, text in facts]
        self.nodes[key] = Node(key, key, not self.nodes, is_final, bool(facts), shown, [], [])
        self.join(ends, key)
        return [(key, "")]

    def join(self, ends: Ends, target: str) -> None:
        for source in dict(ends):
            labels = [label for key, label in ends if key == source]
            self.nodes[source].edges.append(Edge(target, "" if "" in labels else _either(labels)))

    def draw(self, term: Term, ends: Ends, loops: Mapping[str, str], is_last: bool) -> Ends:
        """`loops` has the node of each `fix` around it. What `is_last` gives that one's value."""
        match term:
            case Leaf():
                prompt = shorten(" ".join(term.template.split()), 60)
                return self.add(term.name or "model", ends, ("asks", prompt))
            case Case() if any(_acts(each, loops) for each in children(term)[1:]):
                ends, about = self.draw(term.scrutinee, ends, loops, False), _told(term.scrutinee)
                words = {"true": about, "false": f"not {about}"}
                ways = [(words.get(k, f"{about} = {k}"), each) for k, each in term.branches.items()]
                ways += [("otherwise", term.default)] if term.default else []
                found = (self.draw(x, _if(ends, label), loops, is_last) for label, x in ways)
                return list(dict.fromkeys(end for own in found for end in own))
            case App(fn=Fix(body=Abs(body=Abs() as function) as itself) as loop):
                ends = self.draw(term.arg, ends, loops, False)
                ends = self.add("loop", ends, ("depth", f"at most {loop.bound}"))
                return self.draw(function.body, ends, {**loops, itself.param: ends[0][0]}, True)
            case App(fn=Var(name=name)) if name in loops:
                ends = self.draw(term.arg, ends, loops, False)
                if not (is_last and name == [*loops][-1]):
                    return self.add(name, ends, ("runs", f"{loops[name]} again"))
                self.join(ends, loops[name])
                return []
            case App():
                return self.draw(term.fn, self.draw(term.arg, ends, loops, False), loops, is_last)
            case Combinator(op=Op.MAP | Op.FILTER | Op.REDUCE) if _acts(term.args[0], loops):
                ends = _if(self.draw(term.args[1], ends, loops, False), "for each")
                return self.draw(term.args[0], ends, loops, False)
        parts = children(term)
        for number, each in enumerate(parts, 1):
            gives_value = number == len(parts) and not isinstance(term, Combinator)
            ends = self.draw(each, ends, loops, is_last and gives_value)
        if _is_call(term):
            assert isinstance(term, Combinator)
            what = "a tool" + ", once approved" * bool(term.data.get("gated"))
            return self.add(term.data["name"], ends, ("calls", what))
        return ends


def _is_call(term: Term) -> bool:
    return isinstance(term, Combinator) and term.op is Op.CALL and "config" not in term.data


def _acts(term: Term, loops: Mapping[str, str]) -> bool:
    return any(
        isinstance(x, Leaf) or _is_call(x) or (isinstance(x, Var) and x.name in loops)
        for x in walk(term)
    )


def _if(ends: Ends, label: str) -> Ends:
    return [(key, one_line(f"{own}, {label}" if own else label)) for key, own in ends]


def _either(labels: list[str]) -> str:
    return shorten("; or ".join(dict.fromkeys(labels)), 120)


def _told(term: Term) -> str:
    """A word for the value that a choice is made on."""
    match term:
        case Var():
            return term.name
        case Combinator(op=Op.FIELD):
            return str(term.data)
        case Combinator(op=Op.RULE, data={"logic": {"var": str(path)}}):
            return path or _told(term.args[0])
        case Combinator(op=Op.CALL):
            return str(term.data["name"]).rpartition(".")[2]
    return "the condition"
