"""What the dialog does when a message is no answer: it names one in `run["repair"]`.

repeat, question     the machine stays, and the pending question is asked again
cancel, restart      at once if the words are plain; else after "ask_cancel" or "ask_restart"
handover             on request, or after too many messages were "missed"
skip                 see `dialog.understand`
"""

from __future__ import annotations

from collections.abc import Callable

from fsm_llm.dialog import stance
from fsm_llm.dialog.checks import back_to, way_back
from fsm_llm.dialog.reply import last_line
from fsm_llm.dialog.wording import said
from fsm_llm.machine.graph import explore
from fsm_llm.types import Json, Record

# What the model may say that the user wants, and the switch of each.
WISHES = {
    "repeat": "repeat",
    "skip": "skip",
    "question": "question",
    "cancel": "cancel",
    "restart": "restart",
    "person": "handover",
}
_STAY: Record = {"next": "rest", "pick": None}


def agreed_to(run: Record, wish: str | None) -> bool:
    """Whether this message says yes to the repair that the last reply asked about."""
    # A small model hears the bot's own "stop" in any answer, "no thanks" too.
    is_heard = wish == run["pending"] and not stance.declines(run["message"])
    return is_heard or stance.agrees(run["message"])


def named(wish: str, message: str) -> str:
    if wish in ("cancel", "restart") and not stance.plainly_asks(wish, message):
        return f"ask_{wish}"  # neither can be undone, and a small model mishears
    return "handover" if wish == "person" else wish


def act(config: Record) -> Callable[[Record], Record]:
    """Before the machine moves."""
    words, fields = config["wording"], config["fields"]

    def line(key: str) -> str:
        return "".join(said(words[key]))

    def carry_out(run: Record) -> Record:
        match run["repair"]:
            case "repeat":
                run = {**run, **_STAY, "spoken": said(words["repeat"])}
                # A `say` is filled in anew. A line that asked nothing is not worth repeating.
                is_kept = run["history"] and run["question"] is not None
                if is_kept and run["state"] not in config["says"]:
                    return {**run, "line": last_line(run)}
            case "question" if not (run["updated"] or run["pick"]):
                return {**run, **_STAY}
            case "ask_cancel" | "ask_restart" as question:
                return {**run, **_STAY, "line": line(question)}
            case "cancel":
                return _leave(run, config["cancel_state"], line=line("cancelled"), status="done")
            case "restart":
                anew = _restarted(run, fields, config)
                asked = config["asks"].get(run["state"], ())
                is_vain = anew["context"] == run["context"] and config["vouchers"].keys() & asked
                return {**anew, "spoken": said(words["too_late" if is_vain else "restarted"])}
            case "handover":
                return _leave(run, config["handover_state"], spoken=said(words["handover"]))
        return run

    return carry_out


def count_miss(config: Record) -> Callable[[Record], Record]:
    """After the machine has had its chance to move on a message that gave nothing."""

    def count(run: Record) -> Record:
        if run["visits"].keys() - {run["origin"]} or run["halted"]:
            return {**run, "repair": None, "misses": 0}
        if run["misses"] < config["handover_after"]:
            return run
        run = {**run, "repair": "handover", "misses": 0}
        return _leave(run, config["handover_state"], spoken=said(config["wording"]["handover"]))

    return count


def _leave(run: Record, target: str | None, **otherwise: Json) -> Record:
    if target and target != run["state"]:  # as any move: handlers may block it, invariants hold
        return {**run, "next": "leave", "target": target, "move": "repair", "pick": None}
    return {**run, **_STAY, **otherwise}


def _restarted(run: Record, fields: list[str], config: Record) -> Record:
    """As a correction of all that can be corrected: what a tool has checked or counted stays."""
    own = config["asks"].get(run["state"], ())
    free = {k for k in fields if k in own or k not in run["read"] or way_back(run, [k]) is not None}
    # A field that no open question asks for would never be asked for again.
    first = run["marks"][0]["state"] if run["marks"] else run["state"]
    onward = explore([first], config["forward"].__getitem__)
    free.intersection_update(key for state in onward for key in config["asks"].get(state, ()))
    context = {key: value for key, value in run["context"].items() if key not in free}
    context |= {key: value for key, value in config["defaults"].items() if key in free}
    forgotten = {part: [key for key in run[part] if key not in free] for part in ("read", "stated")}
    run = {**run, **forgotten, **_STAY, "context": context, "history": []}
    return back_to(run, 0, fields) if run["marks"] else run
