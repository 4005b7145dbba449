"""Putting a message, a sum or a date into a study's language."""

import io
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.dates import format_date, format_time
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.numbers import format_currency, format_decimal

from dm.files import read_text
from webchat.pay.money import shown, units
from webchat.translation.po_files import PLACEHOLDER, parse_po

SHIPPED = Path(__file__).parent  # holds LANGUAGE.po


def N_(message: str) -> str:
    """Mark a message for the catalogue, to be translated where it is shown. This is gettext's usual name for that."""
    return message


class Translator:
    """Translates messages by the first of its catalogues that has them. What it gives is text, and never markup."""

    def __init__(self, locale: Locale, catalogues: list[Catalog]) -> None:
        self.locale, self.is_english = locale, locale.language == "en"
        self._gettext = NullTranslations()
        for catalogue in catalogues:
            write_mo(compiled := io.BytesIO(), catalogue)
            self._gettext.add_fallback(GNUTranslations(io.BytesIO(compiled.getvalue())))
        singulars = (one.id for catalogue in catalogues for one in catalogue if one.id and isinstance(one.id, str))
        self.for_scripts = {message: self._gettext.gettext(message) for message in singulars}

    @property
    def tag(self) -> str:
        """The language as HTML names it, such as pt-BR."""
        return str(self.locale).replace("_", "-")

    def gettext(self, message: str, /, **values: object) -> str:
        """Translate a message, and fill in its placeholders."""
        return _filled(self._gettext.gettext(message), values)

    def ngettext(self, singular: str, plural: str, count: float, /, **values: object) -> str:
        """Translate a message in the form that suits `count`, which also fills `%(count)s`."""
        whole = int(count) if count == int(count) else 2  # gettext has no form for a fraction
        return _filled(self._gettext.ngettext(singular, plural, whole), {"count": self.number(count), **values})

    def number(self, number: float) -> str:
        """Write a number with the language's own separators."""
        return format_decimal(number, locale=self.locale)

    def money(self, cents: int, currency: str) -> str:
        """Write a sum. In English it is as the researcher sees it."""
        if self.is_english:
            return shown(cents, currency)
        return format_currency(units(cents), currency, locale=self.locale, decimal_quantization=False)  # never rounds

    def moment(self, when: datetime, with_date: bool) -> str:
        """Write the time of day after the weekday, or after the whole date."""
        day = format_date(when, "full" if with_date else "EEEE", self.locale)
        return f"{day}, {format_time(when, 'short', locale=self.locale)}"


@lru_cache(maxsize=32)
def translator_for(language: str = "en", own_po: str = "") -> Translator:
    """Make a language's translator. The researcher's own `.po` comes first, then ours, and then English."""
    shipped = shipped_po(language)
    texts = filter(None, [own_po, read_text(shipped) if shipped else ""])
    return Translator(locale := locale_of(language), [parse_po(text, locale) for text in texts])


def shipped_po(language: str) -> Path | None:
    """Find our own translation into a language, whatever its region."""
    path = SHIPPED / f"{locale_of(language).language}.po"
    return path if path.is_file() else None


def locale_of(language: str) -> Locale:
    """Read a language's code, such as de or pt-BR. An unknown one is a ValueError."""
    with suppress(UnknownLocaleError):
        if language.replace("-", "").replace("_", "").isalnum():
            return Locale.parse(language.replace("-", "_"))
    raise ValueError(f"{language!r:.60} is not the code of a language")


def _filled(text: str, values: dict[str, object]) -> str:
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])) if found[1] else "%", text)
