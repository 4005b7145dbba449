"""Reading a `.po` file, and refusing one that would show a worker something wrong."""

import io
import re
from collections import Counter
from gettext import c2py
from pathlib import Path

from babel import Locale
from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, read_po

from dm.errors import InputError
from dm.files import MB, decode, read_bytes

PLACEHOLDER = re.compile(r"%\((\w+)\)s|%%")  # any other % stands for itself
_LIKE_A_PLACEHOLDER = re.compile(r"%%|%\(\w*\)?\w?|%[sd]\b")
_LINE = re.compile(r'|#.*|(msgctxt|msgid|msgid_plural|msgstr(\[\d+\])?)?\s*"([^"\\]|\\.)*"')
_MAY_FOLLOW = {
    "msgctxt": ["msgid"],
    "msgid": ["msgstr", "msgid_plural"],
    "msgid_plural": ["msgstr[]"],
    "msgstr": ["msgid", "msgctxt"],
    "msgstr[]": ["msgid", "msgctxt", "msgstr[]"],
}
_CHARSET = re.compile(rb"Content-Type:.*charset=(?!CHARSET)([\w-]+)")
_COUNTS = range(1, 200)  # enough to meet every form that the page can need


def read_po_file(path: Path, locale: Locale) -> str:
    """Read and check a translation, and give its text."""
    data = read_bytes(path, MB)
    try:
        text = decode(data, charset[1].decode() if (charset := _CHARSET.search(data)) else "utf-8")
        parse_po(text, locale)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return text


def parse_po(text: str, locale: Locale) -> Catalog:
    """Parse and check a translation. Its header may leave the plural forms to the locale."""
    _check_syntax(text)
    try:
        catalogue = read_po(io.StringIO(text), locale, abort_invalid=True)
        counts_by_form = Counter(map(c2py(catalogue.plural_expr), _COUNTS))
    except PoFileError as error:
        raise InputError(f"line {error.lineno + 1} cannot be read. Give one msgstr for each plural form.") from None
    except (ValueError, ArithmeticError, LookupError) as error:
        raise InputError(f"its header cannot be read ({error}). Check its Plural-Forms, or remove the line.") from None
    if not set(counts_by_form) <= set(range(catalogue.num_plurals)):
        raise InputError("its Plural-Forms picks a form beyond nplurals. Correct that line, or remove it.")
    catalogue.charset = "utf-8"
    for message in filter(is_translated, catalogue):
        _check_message(message, counts_by_form)
    return catalogue


def is_translated(message: Message) -> bool:
    """Say whether a message has a translation that is used. One marked fuzzy is only a guess."""
    return bool(message.id) and not message.fuzzy and any(_forms(message.string))


def _check_syntax(text: str) -> None:
    """Babel is lenient here: it would drop a letter, or a whole translation."""
    previous = "msgstr"
    for number, line in enumerate(text.split("\n"), start=1):
        if not (parts := _LINE.fullmatch(line.strip())):
            raise InputError(
                f"line {number} is not part of a .po file: {line.strip()!r:.60}. "
                r"Put each text in straight quotes, and write a quote inside it as \"."
            )
        if keyword := re.sub(r"\d", "", parts[1] or ""):
            if keyword not in _MAY_FOLLOW[previous]:
                raise InputError(f"line {number} is out of place. Write {_MAY_FOLLOW[previous][0]} there.")
            previous = keyword


def _check_message(message: Message, counts_by_form: Counter[int]) -> None:
    english = _forms(message.id)[-1]
    for form, text in enumerate(_forms(message.string)):
        if not (counts_by_form[form] or text):  # such as French's form for millions
            continue
        given, wanted = _placeholders(text), _placeholders(english)
        spelt_out = {"%(count)s"} if message.pluralizable and counts_by_form[form] <= 1 else set()  # as "one" may be
        if not text.strip():
            problem = f"is blank. Fill in msgstr[{form}]" if message.pluralizable else "is blank. Fill it in"
        elif unknown := sorted(given - wanted):
            problem = f"has {unknown[0]}, which the English lacks. Use only {', '.join(sorted(wanted)) or 'words'}"
        elif missing := sorted(wanted - given - spelt_out):
            problem = f"lacks {missing[0]}. Put that in, exactly as it is written"
        else:
            continue
        raise InputError(f"line {message.lineno}: the translation of {english!r:.60} {problem}.")


def _forms(text: object) -> list[str]:
    return list(text) if isinstance(text, list | tuple) else [str(text or "")]


def _placeholders(text: str) -> set[str]:
    return set(_LIKE_A_PLACEHOLDER.findall(text)) - {"%%"}
