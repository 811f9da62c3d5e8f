from datetime import datetime, timedelta, timezone

import pytest

from fsm_llm.spoken import read_date, read_date_time, read_time

NOW = datetime(2026, 3, 11, 10, 15, 30, 999, timezone(timedelta(hours=2)))  # a Wednesday

DAYS = {
    "2026-03-10": "yesterday|last Tuesday|last night|1 day ago|hier|il y a 1 jour|gestern",
    "2026-03-11": "today|tonight|this Wednesday|the 11th|March 11|later today|now|hoy|今天",
    "2026-03-12": "tomorrow|Tomorrow!|tomorrow evening|tomorrow at 7|Thurs.|mañana|demain|morgen"
    "|domani|amanhã|завтра|明天|明日|내일|غدا|yarın|tomorrow, Thursday|quinta|מחר|αύριο",
    "2026-03-13": "Friday|next Friday|this coming Friday|on Fri|Friday the 13th|Friday, March 13"
    "|the day after tomorrow|two days from now|vendredi prochain|el próximo viernes|am Freitag"
    "|nächsten Freitag|pasado mañana|übermorgen|в пятницу|星期五|金曜日|13/3|3/13/2026|13.03.2026",
    "2026-03-18": "Wednesday|next Wednesday|in a week|a week today|dans une semaine|через неделю",
    "2026-03-20": "Friday next week|next week Friday|the Friday after next|来週の金曜日",
    "2026-03-21": "the twenty-first|March twenty first|21st of this month|le vingt et un mars",
    "2026-03-24": "Tuesday week|a week on Tuesday|a week from Tuesday",
    "2026-03-25": "in two weeks|in a fortnight|in 2 weeks' time|dans deux semaines|in zwei Wochen",
    "2026-04-05": "the 5th|the fifth|5th of next month|le 5|4月5日|4월 5일|٥ أبريل|5 апреля",
    "2026-04-11": "in a month",
    "2026-09-05": "Sept. 5|5 sept|5 septembre",
    "2027-03-03": "March 3rd|the third of March|3 Mar|03/03|le 3 mars|3. März|am 3. März"
    "|3 de marzo de 2027|2027年3月3日|March 3 next year|2027-03-03|2027/3/3|٢٠٢٧-٠٣-٠٣",
    "1990-07-04": "July 4, 1990|4th of July 1990|1990-07-04|1990-07-04T09:00",
}
NO_DAYS = (
    "|03/04|03/04/2026|03.04.2026|1,5|Friday or Saturday|Friday and Saturday|not Friday|5|2026"
    "|March|may|March 2027|next week|next month|this weekend|soon|February 30|2026-02-30|the 32nd"
    "|Monday the 13th|March 3-5|3 to 5 March|after Friday|before the 5th|by Friday|7pm|7.30|we|so"
    "|do|man|two weeks|for 3 days|la semaine prochaine|nächste Woche|下周|来月|viernes y sábado"
    "|la próxima semana|el mes que viene|in 9999 years|every Friday|I don't know|a second|19 Uhr"
    "|3 days tomorrow|2 semaines|на следующей неделе|volgende week|s|segundo"
)
TIMES = {
    "00:00:00": "midnight|12am|twelve at night|晚上12点|00:00",
    "01:00:00": "one in the morning|1 at night",
    "07:05:00": "seven oh five am|five past seven in the morning|07:05|7h05",
    "10:30:00": "10:30|ten thirty a.m.|08:30Z",
    "10:45:30": "in half an hour|in 30 minutes|dans 30 minutes",
    "11:45:00": "quarter to twelve in the morning|a quarter to noon",
    "12:00:00": "noon|12 noon|midday|12pm|midi",
    "12:45:00": "quarter to one pm|15 minutes to 1 in the afternoon",
    "19:00:00": "7pm|7 P.M.|at seven o'clock in the evening|evening 7|tonight at 7|19:00|19h"
    "|19 Uhr|um 19 Uhr|a las 7 de la tarde|7 вечера|晚上7点|午後7時|오후 7시|١٩:٠٠|around 7 pm",
    "19:30:00": "half past seven in the evening|seven thirty pm|7.30pm|19:30:00|19h30|下午7点半"
    "|Friday at 7:30 pm|19:30+02:00",
    "22:30:00": "10:30 pm|tonight at 10:30",
}
NO_TIMES = (
    "|7|at 7|7:30|seven o'clock|half past seven|ten thirty|evening|tomorrow|25:00|7:75|13 am"
    "|7 or 8 pm|5 to 7 pm|7-8pm|10:00-11:00|after 7pm|7pm EST|quarter to 12 pm|7 Uhr|1,5|in"
    "|7pm in the morning|two hours|2 hours|2 heures|3h"
)
MOMENTS = {
    "2026-03-11T19:00:00": "7pm|tonight at seven|2026-03-11T19:00|2026-03-11T17:00:00.250Z",
    "2026-03-11T12:15:30": "in two hours|2 hours from now",
    "2026-03-12T00:00:00": "midnight|2026-03-12T00:00",
    "2026-03-12T09:00:00": "9am|tomorrow morning at 9|9 am tomorrow|2026-03-12 09:00",
    "2026-03-12T19:30:00": "morgen um 19:30 Uhr|demain à 19h30|domani alle 19:30|明天下午7点半",
    "2026-03-13T19:30:00": "next Friday at half past seven in the evening|7:30pm on Friday",
    "2027-03-03T22:00:00": "March 3 10 pm|March 3rd, 2027 at 10pm|3月3日22時",
}
NO_MOMENTS = "tomorrow|tomorrow at 7|Friday evening|Friday at midnight|tonight at 1|03/04 at 7pm"


def cases(table, refused):
    taken = [(text, value) for value, texts in table.items() for text in texts.split("|")]
    return taken + [(text, None) for text in refused.split("|")]


@pytest.mark.parametrize(("text", "day"), cases(DAYS, NO_DAYS))
def test_dates(text, day):
    assert read_date(text, NOW) == day


@pytest.mark.parametrize(("text", "clock"), cases(TIMES, NO_TIMES))
def test_times(text, clock):
    assert read_time(text, NOW) == clock


@pytest.mark.parametrize(("text", "moment"), cases(MOMENTS, NO_MOMENTS))
def test_dates_with_times(text, moment):
    assert read_date_time(text, NOW) == (moment and f"{moment}+02:00")


@pytest.mark.parametrize(
    ("today", "text", "day"),
    [
        ("2026-01-31", "in a month", "2026-02-28"),
        ("2026-01-31", "the 30th", "2026-03-30"),
        ("2026-12-31", "the 1st", "2027-01-01"),
        ("2027-03-01", "February 29", "2028-02-29"),
        ("2026-03-10", "Tuesday week", None),
        ("9999-12-31", "tomorrow", None),
    ],
)
def test_the_edges_of_the_calendar(today, text, day):
    assert read_date(text, datetime.fromisoformat(f"{today}T23:30-08:00")) == day
