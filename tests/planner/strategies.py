"""Random well-typed terms and machines, and a model that answers them at random."""

import random

from fsm_llm import (
    abs_,
    app,
    attempt,
    call,
    case_,
    chain,
    concat,
    cross,
    ffilter,
    field,
    fix,
    fmap,
    leaf,
    length,
    literal,
    peek,
    pieces,
    record,
    reduce_,
    rule,
    split,
)
from fsm_llm.testing import FunctionOracle
from tests.bots import to, var

VERDICT = {"type": "object", "properties": {"it": {"type": "boolean"}}, "required": ["it"]}
COLOURS = ["red", "green", "blue"]
WORDS = [
    "yes",
    "no",
    "mugs",
    "two",
    "3",
    "start",
    "over",
    "cancel",
    "it",
    "sorry?",
    "what",
    "is",
    "that",
]


def fitting(schema, rng):
    kinds = schema.get("type", "string")
    kind = rng.choice(kinds) if isinstance(kinds, list) else kinds
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if kind == "object":
        needed = schema.get("required", ())
        parts = schema["properties"].items()
        return {k: fitting(part, rng) for k, part in parts if k in needed or rng.random() < 0.5}
    if kind == "array":
        count = rng.randint(schema.get("minItems", 0), schema.get("maxItems", 3))
        return [fitting(schema["items"], rng) for _ in range(count)]
    plain = {"null": None, "boolean": rng.random() < 0.5, "string": rng.choice(WORDS)}
    return plain.get(kind, rng.randint(0, 3))


def dice(seed, garbage=0.0):
    rng = random.Random(seed)

    def answer(request):
        if rng.random() < garbage:
            return ""
        return fitting(request.schema, rng) if request.schema else " ".join(rng.sample(WORDS, 3))

    return FunctionOracle(answer)


class Terms:
    """With `is_fixed`, no answer steers anything."""

    def __init__(self, seed, is_fixed=False):
        self.rng, self.is_fixed, self.names = random.Random(seed), is_fixed, 0

    def name(self):
        self.names += 1
        return f"v{self.names}x"

    def asked(self, env, schema):
        properties = {"type": "object", "properties": {"it": schema}, "required": ["it"]}
        return field(leaf(f"Tell of {{{self.rng.choice(env)}}}", schema=properties), "it")

    def text(self, env, depth):
        rng = self.rng
        if depth <= 0:
            return rng.choice([rng.choice(env), leaf(f"Say {{{rng.choice(env)}}}")])
        x, f, below = self.name(), self.name(), depth - 1

        def text(*more):
            return self.text([*env, *more], below)

        def joined():
            items = concat(literal(["a"]), self.items(env, below))
            return reduce_(rng.choice(["concat_str", abs_(x, abs_(f, text(x, f)))]), items)

        def caught():
            tried = attempt(text())
            if self.is_fixed:
                return chain([(x, attempt(leaf("Try {doc}")))], text())
            return chain([(x, tried)], case_(field(x, "error"), {None: field(x, "value")}, text()))

        def twice():
            return chain([(f, abs_(x, text(x)))], app(f, app(f, text())))

        def chosen():
            branches = {True: abs_(x, text(x)), False: abs_(x, text(x))}
            return app(case_(self.truth(env, below), branches), text())

        ways = [
            lambda: chain([(x, text())], text(x)),
            lambda: case_(self.truth(env, below), {True: text(), False: text()}),
            lambda: self.loop(env, below),
            lambda: self.halving(env, below),
            lambda: call("echo", text()),
            joined,
            caught,
            twice,
            chosen,
        ]
        if not self.is_fixed:
            colour = self.asked(env, {"enum": COLOURS})
            ways.append(lambda: case_(colour, {"red": text()}, text()))
        return rng.choice(ways)()

    def truth(self, env, depth):
        known = rule({">": [var(""), self.rng.randint(0, 60)]}, length("doc"), guard=True)
        if self.is_fixed:
            return known
        asked = self.asked(env, {"type": "boolean"})
        both = {self.rng.choice(["and", "or"]): [var("a"), {"!": var("b")}]}
        return self.rng.choice([known, asked, rule(both, record(a=asked, b=known), guard=True)])

    def items(self, env, depth):
        rng, x, n = self.rng, self.name(), self.rng.randint(1, 3)
        ways = [
            lambda: split("doc", n),
            lambda: fmap(abs_(x, field(x, "text")), pieces("doc", 16 * n)),
        ]
        if not self.is_fixed:
            listed = {
                "type": "array",
                "items": {"type": "string"},
                "minItems": n - 1,
                "maxItems": n,
            }
            ways += [lambda: self.asked(env, listed), lambda: split(self.text(env, 0), n)]
        if depth > 0:

            def items():
                return self.items(env, depth - 1)

            ways += [
                lambda: fmap(abs_(x, self.text([*env, x], depth - 1)), items()),
                lambda: ffilter(abs_(x, self.truth([*env, x], depth - 1)), items()),
                lambda: peek(items(), n),
                lambda: concat(items(), items()),
                lambda: fmap(abs_(x, leaf(f"Pair {{{x}}}")), cross(items(), literal([1, 2]))),
            ]
        return rng.choice(ways)()

    def loop(self, env, depth):
        """It stops at a count, or on a verdict; or else it runs into its bound."""
        again, at, so_far, rounds = self.name(), self.name(), self.name(), self.rng.randint(0, 3)
        seen = record(n=field(at, "n"), enough=self.truth(env, 0))
        stops = rule({"or": [var("enough"), {">=": [var("n"), rounds]}]}, seen, guard=True)
        onward = record(n=rule({"+": [var("n"), 1]}, at), text=self.text([*env, so_far], depth))
        body = chain(
            [(so_far, field(at, "text"))], case_(stops, {True: so_far, False: app(again, onward)})
        )
        bound = rounds + 1 if self.is_fixed else self.rng.randint(max(1, rounds), 5)
        return app(fix(abs_(again, abs_(at, body)), bound), record(n=literal(0), text="doc"))

    def halving(self, env, depth):
        again, part, k = self.name(), self.name(), self.rng.randint(2, 4)
        is_small = rule({"<=": [var(""), 30]}, length(part), guard=True)
        divided = reduce_("concat_str", fmap(again, split(part, k)))
        body = case_(is_small, {True: self.text([*env, part], min(depth, 1)), False: divided})
        return app(fix(abs_(again, abs_(part, body))), "doc")


def random_machine(seed, depth=2):
    rng = random.Random(seed)
    names = [f"s{n}" for n in range(rng.randint(1, 4))]
    is_modern = depth < 2 or rng.random() < 0.75
    fields = {
        "item": {"type": "string", "source": "model"},
        "count": {"type": "integer"},
        "ok": {"type": "boolean", "confirms": ["item"]},
    }
    rules = [{"needs": ["item"]}, {"logic": {">": [var("count"), 1]}}, {"logic": var("ok")}, {}]
    states = {}
    for n, name in enumerate([*names, "end"]):
        state = states[name] = {}
        if name != "end":
            targets = [[*names, "end"][n + 1], *rng.sample([*names, "end"], rng.randint(0, 2))]
            state["transitions"] = [to(t, description="So", **rng.choice(rules)) for t in targets]
        kind = rng.random() if is_modern else 1
        if kind < 0.4:
            work = {"tool": "work"}
            if depth and kind < 0.25:
                work = {"machine": random_machine(rng.random(), depth - 1)}
            state["invoke"] = work | ({"on_error": rng.choice(names)} if rng.random() < 0.4 else {})
            state["max_visits"] = rng.randint(1, 3)
        elif name != "end":
            state["required_context_keys"] = rng.sample(list(fields), rng.randint(0, 2))
        replies = [{}, {"response_instructions": ""}, *[{"say": "Well."}] * is_modern]
        state |= rng.choice(replies)
    flow = {"name": f"flow{depth}", "initial_state": "s0", "states": states}
    if not is_modern:
        return {**flow, "version": "4.1"}
    if rng.random() < 0.2:
        flow["invariants"] = [{"state": rng.choice([*names, "end"]), "requires": var("item")}]
    repair = rng.choice([True, False, {"cancel_state": "end", "handover_state": rng.choice(names)}])
    return {**flow, "version": "5", "fields": fields, "repair": repair}


def random_chart(seed):
    """Nested and parallel states whose work is model calls, with events, timers and retries."""
    rng, paths = random.Random(seed), []

    def shape(path, depth):
        paths.append(path)
        inner = [f"{path}.{name}{len(paths)}" for name in "ab"] * (depth < 2 and rng.random() < 0.5)
        return {each: shape(each, depth + 1) for each in inner}

    def move():
        do = [{"send": rng.choice("XY")}] * (rng.random() < 0.15)
        return to(rng.choice(paths), do=do, **rng.choice([{}, {"logic": var("ok")}]))

    def state(inner, is_last):
        own = {"max_visits": 2, "on": {rng.choice("XY"): move() for _ in range(rng.randint(0, 1))}}
        own |= {"after": {"10": move()}} if rng.random() < 0.2 else {}
        own |= {"transitions": [move()]} if rng.random() < 0.5 else {}
        if inner:
            states = {p.rpartition(".")[2]: state(x, p == [*inner][-1]) for p, x in inner.items()}
            return own | {"states": states, "type": rng.choice(["parallel", "compound"])}
        if is_last and rng.random() < 0.3:
            return {"type": "final"}
        if rng.random() < 0.6:
            verdict = field(leaf("Well?", schema=VERDICT), "it").model_dump()
            tries = {"retries": rng.randint(0, 2), "backoff": rng.choice([0, 5])}
            own["invoke"] = {"term": verdict, "into": "ok", "on_error": rng.choice(paths), **tries}
        elif rng.random() < 0.4:
            own["response_instructions"] = "Talk"
        return own | {"type": "atomic"}

    tops = {name: shape(name, 0) for name in ("p", "q")}
    states = {name: state(inner, False) for name, inner in tops.items()}
    on = {"X": {}, "Y": {}, **{f"to {path}": path for path in paths}}
    return {"name": "chart", "initial_state": "p", "states": states, "on": on}
