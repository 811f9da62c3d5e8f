"""A guard is dead exactly if the runtime finds it false of every value that can get there."""

import os
import random
from itertools import product

import pytest

from fsm_llm import Program
from fsm_llm.formats import inspect_definition
from fsm_llm.testing import ScriptedOracle
from tests.bots import machine, to, var
from tests.check.helpers import END, calls, found

VALUES = [True, False, 0, 1, -3, 2.5, "", "a", "A", "1", "1.0", "true", [], ["a"], {}]
FOLLOWED = ["==", "!=", "===", "!==", "<", "<=", ">", ">=", "+", "-", "min", "max", "and", "or"]
OTHERS = ["*", "/", "%", "cat", "in", "merge"]


def random_rule(rng, depth, operators):
    def below():
        return random_rule(rng, depth - 1, operators)

    if depth == 0:
        constant = rng.choice([each for each in VALUES if each not in ([], ["a"], {})] + [None])
        return rng.choice([var("x"), var("y"), {"var": ["x", 1]}, constant])
    ways = [
        *[lambda: {rng.choice(operators): [below(), below()]}] * 5,
        lambda: {rng.choice(["!", "!!"]): [below()]},
        lambda: {"if": [below(), below(), below()]},
        lambda: {"in": [below(), [below(), rng.choice(VALUES[:12])]]},
        lambda: rng.choice([{"missing": ["x"]}, {"missing_some": [1, ["x", "y"]]}]),
    ]
    return rng.choice(ways)()


def flows(rules, choices):
    """Two tools give the values, or nothing; then each rule is tried in a state of its own."""
    states = {
        "x": calls("x", "x", [to("y")]),
        "y": calls("y", "y", [to("s0")]),
        **{
            f"s{n}": calls(
                "wait",
                then=[to(f"s{n + 1}", logic=rule), to(f"s{n + 1}")],
            )
            for n, rule in enumerate(rules)
        },
        f"s{len(rules)}": END,
        "end": END,
    }
    fields = {key: {"enum": own, "source": "host"} for key, own in choices.items()}
    return machine(states, fields=fields)


def really_held(flow, choices):
    given = {}
    tools = {"x": lambda: given["x"], "y": lambda: given["y"], "wait": lambda: None}
    bot, places = Program.from_fsm(flow, oracle=ScriptedOracle(), tools=tools), set()
    for given["x"], given["y"] in product(*([None, *own] for own in choices.values())):
        places.update(bot.start().path)
    return places


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHECK_SEEDS", "12"))))
def test_random_rules(seed):
    rng, is_followed = random.Random(seed), seed % 2
    operators = FOLLOWED if is_followed else FOLLOWED + OTHERS
    rules = [random_rule(rng, rng.randint(1, 3), operators) for _ in range(14)]
    rules = [
        each for each in rules if inspect_definition(flows([each], {"x": [1], "y": [1]})).is_valid
    ]
    # The order of texts is not followed, nor what is in a list.
    values = VALUES[:6] if is_followed else VALUES
    choices = {key: rng.sample(values, 3) for key in "xy"}
    flow = flows(rules, choices)
    held, dead = really_held(flow, choices), found(flow, "dead-guard")
    for number, rule in enumerate(rules):
        place = f"states.s{number}.transitions[0]"
        is_dead = f"{place}.conditions" in dead
        assert not (is_dead and place in held), rule
        assert is_dead or place in held or not is_followed or has_text(rule), rule


def has_text(rule):
    if isinstance(rule, dict):
        return not {"var", "missing", "missing_some"} & {*rule} and has_text([*rule.values()])
    return any(map(has_text, rule)) if isinstance(rule, list) else isinstance(rule, str)
