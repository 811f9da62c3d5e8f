from fsm_llm import Program
from fsm_llm.testing import ScriptedOracle


def check(flow, handlers=(), **settings):
    return Program.from_fsm(flow, oracle=ScriptedOracle(), handlers=handlers).check(**settings)


def found(flow, *kinds, **settings):
    """The places of the findings, each with its kind; or of those of some kinds."""
    findings = check(flow, **settings).findings
    return (
        [x.path for x in findings if x.kind in kinds]
        if kinds
        else [(x.kind, x.path) for x in findings]
    )


def verdict(flow, state, requires, **settings):
    [own] = check(
        {**flow, "invariants": [{"state": state, "requires": requires}]}, **settings
    ).invariants
    return own


def asks(*keys, then=()):
    return {"required_context_keys": list(keys), "say": "Well?", "transitions": list(then)}


def calls(tool, into=None, then=(), on_error="end", **keys):
    work = {"tool": tool, "into": into, "on_error": on_error, **keys}
    return {"invoke": work, "transitions": list(then)}


END = {"say": "Bye."}
