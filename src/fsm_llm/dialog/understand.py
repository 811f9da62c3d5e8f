"""From the model's answer to the context. The model proposes; this code decides what is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from fsm_llm.dialog import wording
from fsm_llm.dialog.checks import way_back
from fsm_llm.dialog.fields import Field
from fsm_llm.dialog.forms import FACTS
from fsm_llm.dialog.grounding import grounded
from fsm_llm.dialog.masking import HIDDEN, looks_secret, mask, mask_digits, texts_in
from fsm_llm.machine.definition import is_internal
from fsm_llm.machine.values import TRUTHS, Unfit, coerce, limits, types_of
from fsm_llm.runtime.template import as_text
from fsm_llm.runtime.values import plain
from fsm_llm.types import InputError, Json, Record

MAX_VALUE = 10_000  # characters
MAX_EXTRAS, MAX_EXTRA = 20, 200  # open extraction: keys in a conversation, characters in each
# What models write for "nothing" when they should write null.
_BLANKS = {"null", "none", "n/a", "unknown", "not provided", "not specified", "not mentioned"}
_NORMALISED = ("date", "time", "date-time")


@dataclass(slots=True)
class Reading:
    """What one message came to."""

    updates: Record = field(default_factory=dict)
    restated: list[str] = field(default_factory=list)
    disputed: set[str] = field(default_factory=set)  # another value was proposed, valid or not
    notices: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # for the log, which gets no values


class Slot:
    """A field as one state's form offers it."""

    def __init__(self, each: Field, form: Record) -> None:
        self.name, self.schema = each.name, each.schema
        self.sensitive, self.confirms, self.fallback = each.sensitive, each.confirms, each.fallback
        self.own, self.later = each.name in form["own"], each.name in form["later"]
        self.label = each.label
        self.check = limits(each.schema)
        self.untyped = not types_of(each.schema) and "enum" not in each.schema
        chosen = "enum" in (each.schema.get("items") or each.schema)
        self.quoted = each.quoted and not chosen and each.schema.get("format") not in _NORMALISED
        # Where fields are only implied, the model may infer them, but not before they are asked.
        self.cautious = not form["declared"] and not self.own
        self.correctable = self.own or form["modern"]

    def label_for(self, value: Json) -> Json:
        """A classification always has a result: its fallback, failing one of its labels."""
        if self.fallback is None:
            return value
        labels = {label.casefold(): label for label in self.schema["enum"]}
        return labels.get(as_text(value).strip().casefold(), self.fallback)

    def is_grounded(self, value: Json, run: Record) -> bool:
        if self.cautious:
            is_verdict = isinstance(value, bool) or as_text(value).casefold() in TRUTHS
            return not is_verdict and grounded(value, [run["message"]])
        if not self.quoted or not isinstance(value, str | list | dict):
            return True
        known = run["context"].get(self.name)
        if known is not None and not self.own and not isinstance(known, list):
            return grounded(value, [run["message"]])  # an old message corrects nothing
        return grounded(value, _users_words(run, known))

    def is_locked(self, run: Record) -> bool:
        if self.own or self.name not in run["read"] or way_back(run, [self.name]) is not None:
            return False
        return self.name in run["context"] or not self.later


def _users_words(run: Record, known: Json) -> Iterator[str]:
    yield run["message"]
    yield from (each["content"] for each in run["history"] if each["role"] == "user")
    yield as_text(known)


def absorb(form: Record) -> Callable[..., Record]:
    """The function that takes one state's answers into `run`."""
    slots = {each["name"]: Slot(Field(**each), form) for each in form["fields"]}
    confirmations = [slot for slot in slots.values() if slot.confirms]
    awaited = {name for name, slot in slots.items() if slot.own and slot.sensitive}
    reserved = frozenset(form["reserved"])

    def is_secret(key: str) -> bool:
        return slots[key].sensitive if key in slots else looks_secret(key)

    def take(run: Record, answer: Record, *apart: Record) -> Record:
        for name, own_answer in zip(form["apart"], apart, strict=True):
            answer = {**answer, name: own_answer.get(name)}
        proposed = {k: v for k, v in answer.items() if not _is_blank(v, run["message"])}
        pick = proposed.pop(form["move_key"], None)
        if form["invites"]:
            proposed = {**_facts(proposed.pop(FACTS, None)), **proposed}
        secrets = [text for k, v in proposed.items() if is_secret(k) for text in texts_in(v)]
        hidden = _hide(run, secrets, bool(awaited), found=not awaited.isdisjoint(proposed))

        reading = Reading()
        for name, slot in slots.items():
            if (value := slot.label_for(proposed.pop(name, None))) is not None:
                _consider(slot, value, run, secrets, reading)
        for slot in confirmations:
            if not _answers_question(slot, run, reading):
                reading.updates.pop(slot.name, None)
                pick = None  # or a move that rests on wording would confirm in its place
        extras = _open(proposed, run, reserved, reading) if form["open"] else run["extras"]

        updates = reading.updates
        vouched = [key for each in confirmations if updates.get(each.name) for key in each.confirms]
        stated = [key for key in form["defaults"] if key in updates or key in reading.restated]
        refused = [f"dropped {key[:60]!r}: the model may not write it here" for key in proposed]
        return {
            **run,
            **hidden,
            "context": _stored(run["context"], updates, form["vouchers"]),
            "updated": tuple(updates),
            "recheck": [key for key in updates if key in run["read"] and key not in form["own"]],
            "stated": sorted({*run["stated"], *stated}) if stated else run["stated"],
            "extras": extras,
            "notices": reading.notices,
            "pick": pick if isinstance(pick, str) and pick in form["moves"] else None,
            "trail": (
                *run["trail"],
                ("read", vouched),
                *[("log", text) for text in refused[:MAX_EXTRAS]],
                *[("info", f"dropped {text}") for text in reading.dropped],
            ),
        }

    return take


def _is_blank(value: Json, message: str) -> bool:
    if isinstance(value, str):
        text = value.strip().casefold()
        return not text or text == HIDDEN or (text in _BLANKS and text not in message.casefold())
    return value is None or value == [] or value == {}


def _consider(slot: Slot, raw: Json, run: Record, secrets: list[str], reading: Reading) -> None:
    name, known = slot.name, run["context"].get(slot.name)
    if known is not None and not slot.correctable:
        return
    # A PIN is not also an amount, and a note that quotes one must not keep it.
    if secrets and not slot.sensitive:
        if any(as_text(raw).lstrip("0") == secret.lstrip("0") for secret in secrets):
            reading.dropped.append(f"{name!r}: it repeats a sensitive value")
            return
        raw = mask(raw, secrets) if isinstance(raw, str) else raw
    try:
        value = _typed(slot, raw)
        if known is not None and _same(value, known, exactly=slot.sensitive):
            reading.restated.append(name)
        elif not slot.is_grounded(value, run):
            reading.dropped.append(f"{name!r}: the user did not say it")
        elif slot.is_locked(run):
            reading.disputed.add(name)
            reading.notices.append(wording.LOCKED.format(label=slot.label))
        elif slot.own or known is not None or not isinstance(value, bool) or slot.later:
            slot.check(value)
            reading.disputed.add(name)
            reading.updates[name] = value
    except Unfit as fault:
        reading.disputed.add(name)
        reading.dropped.append(f"{name!r}: it {fault}")
        if not slot.cautious:
            reading.notices.append(wording.INVALID.format(label=slot.label, fault=fault))


def _typed(slot: Slot, raw: Json) -> Json:
    if isinstance(raw, str):
        raw = raw.strip()
        if slot.untyped and raw.casefold() in ("true", "false"):
            return TRUTHS[raw.casefold()]  # the text "false" would make a guard true
    value = coerce(raw, slot.schema)
    try:
        value = plain(value, slot.name)
    except InputError:
        raise Unfit("is not in the right form") from None
    if len(as_text(value)) > MAX_VALUE:
        raise Unfit(f"must have at most {MAX_VALUE} characters")
    return value


def _same(value: Json, known: Json, *, exactly: bool) -> bool:
    if isinstance(value, str) and isinstance(known, str) and not exactly:
        return value.casefold() == known.casefold()
    return isinstance(value, bool) is isinstance(known, bool) and bool(value == known)


def _answers_question(slot: Slot, run: Record, reading: Reading) -> bool:
    """Whether the bot just asked about these very values, and the message leaves them alone."""
    asked = run["question"]
    if asked is None or not reading.disputed.isdisjoint(slot.confirms):
        return False
    return all(asked.get(key) == run["context"].get(key) for key in slot.confirms)


def _stored(context: Record, updates: Record, vouchers: dict[str, list[str]]) -> Record:
    """The context with the updates, and without any confirmation of the values they replace."""
    if not updates:
        return context
    stored = {**context, **updates}
    for name, vouched in vouchers.items():
        if not updates.keys().isdisjoint(vouched):
            stored.pop(name, None)
    return stored


def _facts(facts: Json) -> Record:
    pairs = [fact for fact in facts if isinstance(fact, dict)] if isinstance(facts, list) else []
    return {"_".join(str(f.get("name")).split()): f["value"] for f in pairs if f.get("value")}


def _open(proposed: Record, run: Record, reserved: frozenset[str], reading: Reading) -> list[str]:
    """Move from `proposed` what open extraction may add: small, new, and read by no rule."""
    extras = list(run["extras"])
    for key, value in list(proposed.items()):
        fresh = key not in run["context"] and len(extras) < MAX_EXTRAS
        if not (fresh or key in extras) or key in reserved or is_internal(key):
            continue
        if key.isidentifier() and len(key) <= 60 and len(as_text(value)) <= MAX_EXTRA:
            try:
                reading.updates[key] = plain(proposed.pop(key), key)
            except InputError:
                continue
            extras += [key] * (key not in extras)
    return extras


def _hide(run: Record, captured: list[str], awaited: bool, *, found: bool) -> Record:
    """The message and the history as they may be kept, now that the message's secrets are known."""
    message, secrets = run["message"], [*run["secrets"], *captured]
    said = mask(message, secrets) if secrets else message
    if found and not all(grounded(secret, [message]) for secret in captured):
        said = HIDDEN  # spelt out, perhaps: there is no telling which words it is
    elif awaited and not found:
        said = mask_digits(said)
    if not captured:
        return {"said": said}
    history = [{**each, "content": mask(each["content"], captured)} for each in run["history"]]
    return {"said": said, "history": history, "secrets": secrets}
