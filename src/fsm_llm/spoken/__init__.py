"""Values from what a user said.

The functions are pure and never raise, and a wrong guess is worse than None. Each library loads
when a phrase first needs it.
"""

from fsm_llm.spoken.emails import read_email
from fsm_llm.spoken.moments import read_date, read_date_time, read_time
from fsm_llm.spoken.numerals import numbers_in, read_number

__all__ = ["numbers_in", "read_date", "read_date_time", "read_email", "read_number", "read_time"]
