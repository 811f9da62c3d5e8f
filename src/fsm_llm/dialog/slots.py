"""Whether one proposed value is kept: it is typed, grounded, unlocked and within its limits."""

from __future__ import annotations

from fsm_llm.dialog import wording
from fsm_llm.dialog.checks import way_back
from fsm_llm.dialog.fields import Field
from fsm_llm.dialog.grounding import grounded, mentions
from fsm_llm.dialog.masking import mask
from fsm_llm.machine.values import TRUTHS, Unfit, coercer, limits, types_of
from fsm_llm.runtime.template import as_text
from fsm_llm.runtime.values import plain
from fsm_llm.types import InputError, Json, Record

MAX_VALUE = 10_000  # characters
# Values in these formats are rewritten by the model, so they cannot be looked for in the message.
_NORMALISED = ("date", "time", "date-time")


class Reading:
    """What one message came to."""

    __slots__ = ("disputed", "doubted", "notices", "restated", "secrets", "trail", "updates")

    def __init__(self, secrets: list[str]) -> None:
        self.secrets = secrets  # the sensitive values proposed, valid or not
        self.updates: Record = {}
        self.restated: list[str] = []
        self.disputed: list[str] = []  # another value was proposed, valid or not
        self.doubted: list[str] = []  # the model heard another value, but not in the user's words
        self.notices: list[str] = []  # for the user
        self.trail: list[tuple[str, Json]] = []

    def drop(self, name: str, why: str, level: str = "info") -> None:
        self.trail.append((level, f"dropped {name[:60]!r}: {why}"))  # the log gets no values


class Slot:
    """A field as one state's form offers it."""

    def __init__(self, each: Field, form: Record) -> None:
        schema = each.schema
        self.field, self.name = each, each.name
        self.own, self.later = each.name in form["own"], each.name in form["later"]
        self._coerce, self._check = coercer(schema), limits(schema)
        self._untyped = not types_of(schema) and "enum" not in schema
        is_choice = "enum" in (schema.get("items") or schema)
        self._quoted = each.quoted and not is_choice and schema.get("format") not in _NORMALISED
        # Where fields are only implied, the model may infer them, but not before they are asked.
        self._cautious = not form["declared"] and not self.own
        self._correctable = self.own or form["modern"]

    def label_for(self, value: Json) -> Json:
        """A classification always has a result: its fallback, failing one of its labels."""
        labels = {label.casefold(): label for label in self.field.schema["enum"]}
        return labels.get(as_text(value).strip().casefold(), self.field.fallback)

    def consider(self, raw: Json, run: Record, reading: Reading) -> None:
        name, known = self.name, run["context"].get(self.name)
        if known is not None and not self._correctable:
            return
        # A PIN is not also an amount, and a note that quotes one must not keep it.
        if reading.secrets and not self.field.sensitive:
            if any(as_text(raw).lstrip("0") == each.lstrip("0") for each in reading.secrets):
                reading.drop(name, "it repeats a sensitive value")
                return
            raw = mask(raw, reading.secrets) if isinstance(raw, str) else raw
        try:
            value = self._typed(raw)
            if isinstance(value, list):  # one invented item must not cost the others
                said = [item for item in value if self._is_grounded([item], known, run)]
                reading.doubted += [name] * (said != value)
                value = said or value
            if known is not None and self._is_same(value, known):
                reading.restated.append(name)
            elif not self._is_grounded(value, known, run):
                reading.doubted.append(name)
                reading.drop(name, "the user did not say it")
            elif not self.own and self._is_locked(run):
                reading.disputed.append(name)
                reading.notices.append(wording.LOCKED.format(label=self.field.label))
            else:
                self._check(value)
                reading.disputed.append(name)
                reading.updates[name] = value
        except Unfit as fault:
            reading.disputed.append(name)
            reading.drop(name, f"it {fault}")
            if not self._cautious:
                reading.notices.append(wording.INVALID.format(label=self.field.label, fault=fault))

    def _typed(self, raw: Json) -> Json:
        if isinstance(raw, str):
            raw = raw.strip()
            if self._untyped and raw.casefold() in ("true", "false"):
                return TRUTHS[raw.casefold()]  # the text "false" would make a guard true
        try:
            value = plain(self._coerce(raw), self.name)
        except InputError:
            raise Unfit("is not in the right form") from None
        if len(as_text(value)) > MAX_VALUE:
            raise Unfit(f"must have at most {MAX_VALUE} characters")
        return value

    def _is_same(self, value: Json, known: Json) -> bool:
        if isinstance(value, str) and isinstance(known, str) and not self.field.sensitive:
            return value.casefold() == known.casefold()
        return isinstance(value, bool) is isinstance(known, bool) and bool(value == known)

    def _is_grounded(self, value: Json, known: Json, run: Record) -> bool:
        message = run["message"]
        if self._cautious:
            is_verdict = isinstance(value, bool) or as_text(value).casefold() in TRUTHS
            return not is_verdict and grounded(value, [message])
        if isinstance(value, bool):  # a yes or a no means nothing before its question
            return self.own or self.later or known is not None
        if isinstance(value, int | float):
            # Models invent numbers for fields that nobody spoke of. To drop one that comes ahead
            # of its question costs only that question; to drop a correction would hide it.
            return self.own or known is not None or mentions(value, message)
        if not self._quoted or grounded(value, [message]):
            return True
        if known is not None and not isinstance(known, list):
            return False  # an old message corrects nothing
        earlier = [each["content"] for each in run["history"] if each["role"] == "user"]
        return grounded(value, [message, *earlier, as_text(known)])

    def _is_locked(self, run: Record) -> bool:
        if self.name not in run["read"] or way_back(run, [self.name]) is not None:
            return False
        return self.name in run["context"] or not self.later
