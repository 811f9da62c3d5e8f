"""Random small machines over few values, and all that the real runtime can do with one."""

import json
import random
from dataclasses import dataclass, field
from itertools import pairwise, product

from fsm_llm import Program
from fsm_llm.dialog import compile_fsm
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import FunctionOracle, SimulatedClock
from tests.bots import machine, to, var

FIELDS = {
    "size": {"type": "integer", "minimum": 1, "maximum": 2},
    "kind": {"enum": ["tea", "gin"]},
    "ok": {"type": "boolean", "confirms": ["size"]},
    "paid": {"type": "boolean", "source": "host"},
    "count": {"type": "integer", "source": "host", "default": 0},
}
VALUES = {"size": [1, 2], "kind": ["tea", "gin"], "ok": [True, False]}
ATOMS = [
    {"<=": [var("size"), 1]},
    {">": [var("size"), var("count")]},
    {"==": [var("kind"), "TEA"]},
    {"in": [var("kind"), ["gin", "rum"]]},
    {"==": [var("ok"), False]},
    {"<": [var("count"), 2]},
    {"==": [var("count"), 1]},
    {"missing": ["kind"]},
    var("ok"),
    var("paid"),
]
SETS = [
    {"count": {"min": [{"+": [var("count"), 1]}, 3]}},
    {"count": var("size")},
    {"count": 0},
    {"size": None},
    {"size": 2},
    {"kind": None},
    {"paid": True},
    {"paid": {"==": [var("kind"), "tea"]}},
    {"paid": None},
]
WISHES = {"cancel": "cancel", "restart": "start over", "person": "talk to a person", "skip": "skip"}


def rule(rng):
    one, other = rng.sample(ATOMS, 2)
    return rng.choice([one, one, one, {"!": one}, {"and": [one, other]}, {"or": [one, other]}])


def random_flow(seed, is_chart=False):
    """Its invariants repeat its guards, so that many hold, or nearly."""
    rng = random.Random(seed)
    while True:
        flow = _attempt(rng, is_chart)
        if inspect_definition(flow).is_valid:
            return flow


def _attempt(rng, is_chart):
    names = [f"s{n}" for n in range(rng.randint(3, 5))] + ["end"]
    guards = [var("paid")]

    def move(target):
        logic = rule(rng) if rng.random() < 0.6 else None
        guards.extend([logic] * bool(logic))
        needs = [rng.choice([*VALUES])] if rng.random() < 0.2 else None
        own = {"set": rng.choice(SETS)} if rng.random() < 0.4 else {}
        return to(target, logic=logic, needs=needs, priority=rng.randint(0, 2), **own)

    states = {"end": {"say": "{kind}"}}
    for name, following in pairwise(names):
        targets = [following, *rng.sample(names, rng.randint(0, 2))]
        state = states[name] = {"transitions": [*map(move, targets)], "max_visits": 4}
        if rng.random() < 0.25:
            state["invoke"] = {"tool": "work", "into": rng.choice(["paid", None])}
            state["invoke"] |= {"on_error": rng.choice(names)} if rng.random() < 0.5 else {}
            if is_chart and rng.random() < 0.4:
                state["invoke"] |= {"retries": 1, "backoff": rng.choice([0, 15])}
        elif not is_chart or rng.random() < 0.6:
            state["required_context_keys"] = rng.sample([*VALUES], rng.randint(0, 2))
            state["say"] = rng.choice(["Well?", "{size}?"])
        elif rng.random() < 0.6:
            state["on"] = {"X": state.pop("transitions")}
        if is_chart:
            state |= (
                {"after": {rng.choice(["10", "20"]): move(rng.choice(names))}}
                if rng.random() < 0.3
                else {}
            )
            state |= (
                {rng.choice(["entry", "exit"]): {"set": rng.choice(SETS)}}
                if rng.random() < 0.2
                else {}
            )
            state |= {"entry": {"send": "X"}} if rng.random() < 0.05 else {}
    paths = {name: name for name in names}
    flow = machine({name: states[name] for name in names}, fields=json.loads(json.dumps(FIELDS)))
    if is_chart:
        _nest(flow, rng, move, paths)
    flow["fields"]["kind"] |= rng.choice([{}, {}, {"default": "tea"}, {"optional": True}])
    flow["repair"] = rng.choice([True, True, False, {"handover_state": paths[rng.choice(names)]}])
    flow["invariants"] = [
        {"state": paths[rng.choice(names[1:])], "requires": rng.choice(guards)} for _ in range(2)
    ]
    return flow


def _nest(flow, rng, move, paths):
    """All but the end go into one state, which may have a region beside it."""
    end = flow["states"].pop("end")
    main = {"states": flow["states"], "on": {"Y": move(rng.choice(["end", "s1"]))}}
    main |= {"after": {"30": move("end")}} if rng.random() < 0.3 else {}
    outer, prefix = main, "main."
    if rng.random() < 0.4:
        side = {"off": {"on": {"X": move("lit")}}, "lit": {"after": {"10": move("off")}}}
        outer, prefix = (
            {"type": "parallel", "states": {"a": main, "b": {"states": side}}},
            "main.a.",
        )
        main["on"] = {"Y": move("end")}
    flow |= {"states": {"main": outer, "end": end}, "initial_state": "main"}
    flow["defer"] = ["X"] * (rng.random() < 0.2)
    paths |= {name: prefix + name for name in paths if name != "end"}


@dataclass
class Seen:
    places: set = field(default_factory=set)
    broken: dict = field(default_factory=dict)  # by an invariant's number, the fewest turns
    unset: set = field(default_factory=set)  # states
    is_complete: bool = True


class Exhaustion:
    """Breadth first, over every answer of the model's, every result of the tool's, and time."""

    def __init__(self, flow, most=400):
        self.flow, self.most, self.seen = flow, most, Seen()
        self.templates = {
            n: s.say for n, s in inspect_definition(flow).definition.flat.states.items()
        }
        oracle = FunctionOracle(lambda request: self.answer if request.schema else "Well?")
        tools = {"work": self.work}
        self.clock = SimulatedClock(0)
        settings = {"oracle": oracle, "tools": tools, "concurrency": 1, "clock": self.clock}
        self.step = Program.from_term(compile_fsm(flow), **settings)

    def work(self):
        if len(self.made) == len(self.trail):
            self.others += ([*self.made, each] for each in (False, None, "fails"))
            self.trail.append(True)
        self.made.append(outcome := self.trail[len(self.made)])
        if outcome == "fails":
            raise RuntimeError("down")
        return outcome

    def outcomes(self, snapshot, event):
        self.others = [[]]
        self.clock.sleep(event["time"] - self.clock.now())
        for _ in range(60):
            if not self.others:
                return
            self.trail, self.made = self.others.pop(0), []
            yield self.step.invoke(inputs={"snapshot": snapshot, "event": event}).value
        self.seen.is_complete = False

    def stimuli(self, snapshot):
        chart, now = snapshot.get("chart", {}), snapshot["context"]["_timestamp"]
        due = chart.get("due")
        for values in product(*([None, *each] for each in VALUES.values())):
            given = {k: x for k, x in zip(VALUES, values, strict=True) if x is not None}
            words = [f"{k} {x}" if k != "ok" else "yes" if x else "no" for k, x in given.items()]
            for pick in [None, *self.picks(snapshot["state"])]:
                message = {"type": "message", "text": ", ".join(words) or "well", "time": now}
                yield message, given | ({"next_state": pick} if pick else {})
        for wish, text in WISHES.items():
            yield {"type": "message", "text": text, "time": now}, {"interruption": wish}
        for name, time in product(chart.get("takes", ()), {now, now + 5 * (now + 5 < (due or 0))}):
            yield {"type": "event", "name": name, "data": {}, "time": time}, {}
        if due is not None:
            yield {"type": "timer", "time": due}, {}

    def picks(self, name):
        state = self.definition.states[name]
        return {each.target_state for each in state.transitions} if state.listens else ()

    def run(self):
        self.definition = inspect_definition(self.flow).definition.flat
        layer, known, turns = [(None, [({"type": "start", "id": "c", "time": 0}, {})])], set(), 0
        while layer:
            onward = []
            for snapshot, stimuli in layer:
                for event, self.answer in stimuli:
                    for outcome in self.outcomes(snapshot, event):
                        after = self.note(outcome, turns)
                        if after and (key := likeness(after)) not in known:
                            known.add(key)
                            onward.append((after, self.stimuli(after)))
                if len(known) > self.most:
                    self.seen.is_complete = False
                    return self.seen
            layer, turns = onward, turns + 1
        return self.seen

    def note(self, outcome, turns):
        after, error = outcome["snapshot"], str(outcome["error"] and outcome["error"]["message"])
        for number in range(len(self.flow["invariants"])):
            if f"invariants[{number}]" in error:
                self.seen.broken.setdefault(number, turns)
        if after is None:
            return None
        self.seen.places.update(outcome["path"])
        say = self.templates[after["state"]] or ""
        is_filled = say.startswith("{") and not (outcome["error"] or after["repair"])
        if is_filled and after["context"].get(say[1:5]) is None:
            self.seen.unset.add(after["state"])
        return {**after, "misses": 0} if after["status"] == "waiting" else None


def likeness(snapshot):
    context, chart = snapshot["context"], snapshot.get("chart", {})
    timers = [[due - context["_timestamp"], *rest] for due, *rest in chart.get("timers", ())]
    own = [snapshot[key] for key in ("state", "marks", "question")]
    own += [sorted(snapshot["read"]), snapshot["stated"], chart.get("active"), chart.get("tries")]
    values = {key: value for key, value in context.items() if key[0] != "_"}
    return json.dumps([own, values, timers], sort_keys=True)
