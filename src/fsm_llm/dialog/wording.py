"""The few sentences that the dialog says by itself."""

INVALID = "The {label} {fault}."
LOCKED = "The {label} can no longer be changed."
NO_REPLY = "Sorry, I can't write my reply just now. There is no need to repeat your last message."
TROUBLE = "Sorry, something went wrong on my side."
FAILED = "Sorry, something went wrong on my side, and I can't go on."
