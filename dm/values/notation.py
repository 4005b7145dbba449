"""Other languages' ways of writing numbers, times and dates, put into the English notation that `reading` knows."""

import re
import unicodedata

UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff"  # Thai to Burmese, Khmer, and Chinese, Japanese and Korean

# As dates have them, without accents: in German, Dutch, Swedish, French, Spanish, Portuguese, Italian, Czech, Polish
# and Russian.
_MONTH_NAMES = {
    "January": "januar janner januari janvier enero janeiro gennaio ledna stycznia января",
    "February": "februar februari fevrier febrero fevereiro febbraio unora lutego февраля",
    "March": "marz maart mars marzo marco brezna marca марта",
    "April": "avril abril aprile dubna kwietnia апреля",
    "May": "mai mei maj mayo maio maggio kvetna maja мая",
    "June": "juni juin junio junho giugno cervna czerwca июня",
    "July": "juli juillet julio julho luglio cervence lipca июля",
    "August": "augustus augusti aout agosto srpna sierpnia августа",
    "September": "septembre septiembre setembro settembre zari wrzesnia сентября",
    "October": "oktober octobre octubre outubro ottobre rijna pazdziernika октября",
    "November": "novembre noviembre novembro listopadu listopada ноября",
    "December": "dezember decembre diciembre dezembro dicembre prosince grudnia декабря",
}
_MONTHS = {name: month for month, names in _MONTH_NAMES.items() for name in (month.lower(), *names.split())}
_ACCENT = re.compile("[\u0300-\u036f\u05b0-\u05c7\u064b-\u065f]")  # with Hebrew's and Arabic's vowel points
_MARKS = str.maketrans({"\uff0c": ", ", "\u066b": ".", "\u066c": ",", "\u0131": "i", "\u2010": "-", "\u2013": "-"})
_NEW_SCRIPT = re.compile(rf"(?<=[{UNSPACED}])(?=[^\s{UNSPACED}])|(?<=[^\s{UNSPACED}])(?=[{UNSPACED}])")
_ENGLISH = re.compile(r"(?i)\b(the|are|you|your|it|that|and|with|this|costs?|been)\b")
_LETTERS = re.compile(rf"[^\W\d_{UNSPACED}]{{2}}|\d ?€")

_DATE_IN_WORDS = re.compile(
    rf"(?i)\b(\d\d?)(?:\.|er|o)? ?(?:de )?({'|'.join(_MONTHS)})\b(?:,? (?:del? )?((?:19|20)\d\d)\b)?"
)
_EASTERN_DATE = re.compile(r"(?:(\d{4}) [年년] )?(?<!\d)(1[0-2]|0?[1-9]) [月월] (\d\d?) [日号일]")
_EASTERN_TIME = re.compile(
    r"(午後|下午|晚上|오후)? ?(午前|上午|오전)? ?(?<!\d)(\d\d?) [時时点시](?![間间간])(?: (\d\d?) [分분]|(半))?"
)
_MYRIADS = re.compile(r"(?<![\d.,])(\d{1,9}(?:\.\d{1,4})?) [万萬만](?: (\d,?\d{0,3})(?!\d))?")
_REWRITTEN = [
    (re.compile(r"(?<![\d.,])(\d\d?)\. (\d\d?)\. (\d{4})\b"), r"\1.\2.\3"),  # 3. 5. 2027
    (re.compile(r"(?i)\b(\d\d?)[.:](\d\d) ?(?:uhr|uur)\b"), r"\1:\2"),
    (re.compile(r"(?i)\b(\d\d?) ?uhr\b"), r"\1:00"),
    (re.compile(r"(?<![\d.,])(\d\d?),(\d\d),(?=\d{3}\b)"), r"\1\2,"),  # India's 1,23,456
    (re.compile(r"(?<![\d.,])(0|[1-9]\d{0,2}(?=,\d{4})),(?=\d{3})"), r"\1."),  # no thousands are written so
]
_GROUPED = re.compile(
    r"(?<![\d.,])[1-9]\d{0,2}(?:(?: \d{3})+|(?:\.\d{3})+(?=,\d)|\.000|\.\d{3}(?= ?(?i:€|eur|kr\b)))(?!\.?\d)"
)
_ONE_SEPARATOR = re.compile(r"(?<![\d.,])([1-9]\d{0,2})(?:\.(\d{3})|,(\d\d[1-9]))(?![.,]?\d)")
_ON_THE_HOUR = re.compile(r"(?i)\b([01]?\d|2[0-3]) ?(?:h|heures?|horas|uur)(?: ?([0-5]\d))?\b")


def normalised(text: str, keep_accents: bool = False) -> str:
    """Give a text with ASCII digits, no accents, and a space on each side of a script that has none of its own."""
    letters = (letter if letter.isascii() else _plain(letter) for letter in text.translate(_MARKS))
    text = "".join(letters).translate(_MARKS)
    return _NEW_SCRIPT.sub(" ", unicodedata.normalize("NFC", text if keep_accents else _ACCENT.sub("", text)))


def in_english_notation(text: str) -> list[str]:
    """Rewrite a text's values. Where it may not be English, "1.234" and "16h30" can mean two things, so it has two.

    >>> in_english_notation("Am 3. Mai 2027 um 16 Uhr: 1.234 km")
    ['Am 3 May 2027 um 16:00: 1.234 km', 'Am 3 May 2027 um 16:00: 1234 km']
    """
    is_english = _ENGLISH.search(text)
    has_accents = _ACCENT.search(unicodedata.normalize("NFD", text))
    text = normalised(text)
    if not is_english:
        text = _DATE_IN_WORDS.sub(lambda date: f"{date[1]} {_MONTHS[date[2].lower()]} {date[3] or ''}".strip(), text)
    text = _MYRIADS.sub(_myriads, _EASTERN_TIME.sub(_eastern_time, _EASTERN_DATE.sub(_eastern_date, text)))
    for pattern, replacement in _REWRITTEN:
        text = pattern.sub(replacement, text)
    if is_english or not _LETTERS.search(text):
        return [text]
    if has_accents:
        text = re.sub(r"(?i)\b(ten|one)\b", "", text)  # words of Czech and Polish
    joined = _GROUPED.sub(lambda number: re.sub("[ .]", "", number[0]), text)
    other = _ONE_SEPARATOR.sub(lambda number: number[1] + (number[2] or f".{number[3]}"), joined)
    return [joined, _ON_THE_HOUR.sub(lambda time: f"{time[1]}:{time[2] or '00'}", other)]


def _plain(letter: str) -> str:
    """A fraction or a power stays as it is, since its digits would join the number before it."""
    if letter.isdecimal():
        return str(int(letter))
    return letter if unicodedata.category(letter) == "No" else unicodedata.normalize("NFKD", letter)


def _eastern_date(date: re.Match[str]) -> str:
    year, month, day = date.groups("")
    return f"{day} {list(_MONTH_NAMES)[int(month) - 1]} {year} "


def _eastern_time(time: re.Match[str]) -> str:
    afternoon, morning, hour, minute, half_past = time.groups()
    half = "pm" if afternoon else "am" if morning else ""
    return f" {hour}:{30 if half_past else int(minute or 0):02} {half} "


def _myriads(number: re.Match[str]) -> str:
    return f"{round(10_000 * float(number[1])) + int((number[2] or '0').replace(',', ''))} "
