"""What a message's plain words show. Other languages rest on the model's reading alone."""

from __future__ import annotations

import re

from fsm_llm.spoken import numbers_in

_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """yes yeah yep ok okay sure please thanks thank you go ahead do it that's is right
        correct fine good great perfect i confirm confirmed send sounds no nope cancel don't""",
    )
)
_YES = re.compile(
    r"\b(yes|yeah|yep|yup|ok|okay|sure|fine|good|great|perfect\w*|works?|suits|alright|deal|correct"
    r"|exactly|go ahead|will do|take (it|that)|ja|gerne?|oui|d.accord|s[iíì]|vale|claro|sim|tak"
    r"|evet|да|так|ναι|نعم|כן|हाँ|네)(?!\w)|はい|好的|可以|^好|^是"
)
_NO = re.compile(
    r"\b(no|not|nope|nah|never|but|instead|nein|nicht|non|pas|não|nie|нет|не|لا)\b|n[’']t\b"
    r"|[?？؟不]|いいえ"
)
_ONLY_NO = re.compile(r"\W*(no|nope|nah|nein|non|não|nie|нет)(\W+(thanks|thank you))?\W*")
_IDIOMS = re.compile(r"\b(no (problem|worries|doubt)|why not|kein problem|pas de problème)\b")
_AGAIN = re.compile(r"\b(say (that|it) again|repeat (that|it|please)|come again|pardon)\b")
_PUZZLED = re.compile(r"\?|\b(again|rep[ei]t|repeat|sorry|what|huh|hear|catch|more|missed|noch)")
_WONDERS = re.compile(r"\b(know|wonder\w*|tell|ask\w*|question|explain|understand)\b")
_PERSON = re.compile(
    r"\b(talk|speak|connect|through)\w* (me )?(to|with) an? (\w+ )?(human|person|agent|operator)\b"
)
_ENQUIRY = re.compile(
    r"(?i)\b((is|are|do|does) (it|they|their|this|that)|(if|whether) (it|they))\b[^.?!]*\?"
)
_NOTHING = re.compile(r"(no|none|nothing|nope|skip)\b[\w ,]{0,12}[.!]?$")
# Short, and about the conversation itself: "cancel my card" is a task.
_PLAINLY = {
    "cancel": re.compile(
        r"\b(cancel|stop|quit|abort|forget)( (it|this|that|all|everything|about it))*"
        r"( please| now)?\W*$|\b(forget it|give up)\b"
    ),
    "question": re.compile(r"[?？؟]|^\W*(what|which|where|when|why|who|how|is|are|does|can)\b"),
    "restart": re.compile(r"\b(start|begin)\w* (it |all )*(over|again|from)\b|\brestart\W*$"),
}


def is_bare(message: str) -> bool:
    """Whether it only answers a question, and can hold no value."""
    words = re.findall(r"\w+", message.casefold())
    return (len(words) == 1 and len(words[0]) < 8) or _FILLERS.issuperset(words)


def agrees(message: str) -> bool:
    text = message.casefold()
    return bool(_YES.search(text)) and not _NO.search(text)


def declines(message: str) -> bool:
    return bool(_NO.search(_IDIOMS.sub("", message.casefold())))


def only_declines(message: str) -> bool:
    return bool(_ONLY_NO.fullmatch(message.casefold()))


def is_question(message: str) -> bool:
    return message.rstrip().endswith(("?", "？", "؟"))


def without_enquiries(message: str) -> str:
    """Less what only asks about something, as "Is it cheap?" does. It chooses nothing."""
    return _ENQUIRY.sub("", message)


def wish_in(
    message: str, heard: str | None, asked: str, *, is_answer: bool, is_idle: bool, may_skip: bool
) -> str | None:
    """What the user wants, given what the model `heard`. A small one misses and invents wishes.

    An answer gives or restates a value; an idle message has nothing for the form or the machine.
    """
    text = message.casefold().strip()
    if heard == "cancel" and agrees(text) and "cancel" in asked.casefold():
        heard = None  # the bot's own topic
    if is_answer:
        return heard if heard and (heard == "skip" or plainly_asks(heard, text)) else None
    if not is_idle:
        return heard
    if heard in (None, "skip", "question") and _AGAIN.search(text):
        return "repeat"
    if _PERSON.search(text) and not re.search(r"n[o’']t\b", text):
        return "person"
    is_stated = text.startswith(("i ", "i'", "please ", "help ")) or len(text.split()) < 3
    if heard == "question" and is_stated and text.isascii():
        heard = heard if plainly_asks(heard, text) or _WONDERS.search(text) else None
    if heard == "repeat" and text.isascii() and not _PUZZLED.search(text):
        heard = None  # or a model that always says so would never let the talk go on
    if heard in (None, "skip") and text.endswith("?") and "skip" not in text:
        return "question" if len(text.split()) > 3 else None
    return "skip" if not heard and may_skip and _NOTHING.match(text) else heard


def has_doubt(message: str, known: str) -> bool:
    """Whether it holds a no, a but, a question, or a number that is not in the `known` text."""
    text = _IDIOMS.sub("", message.casefold())
    numbers = {*numbers_in(text)} - {*numbers_in(known), 1}  # "that one"
    gives_up = plainly_asks("cancel", text) and not agrees(text)
    return bool(numbers) or plainly_asks("question", text) or declines(text) or gives_up


def plainly_asks(wish: str, message: str) -> bool:
    text = message.casefold()
    return bool(wish in _PLAINLY and _PLAINLY[wish].search(text)) and not re.search(
        r"n[o’']t (\w+ )*?(cancel|stop|start)", text
    )
