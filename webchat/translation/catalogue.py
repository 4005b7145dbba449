"""The catalogue of every message that a worker can see, and a study's own translation of it.

The catalogue is extracted from the installed source, so it is never out of date, and nothing compiled is kept.
"""

import io
import logging
from copy import deepcopy
from functools import cache
from pathlib import Path

from babel import Locale
from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import write_po

from analysis.results.scales import NO_PREFERENCE
from dm.domains.tools.tasks import DEFAULT_GREETING
from dm.errors import InputError, command_line
from dm.files import read_text, write_whole
from simulator.dialogue.loop import APOLOGY
from webchat.translation.po_files import is_translated, parse_po, read_po_file
from webchat.translation.translator import locale_of, shipped_po

_PACKAGE = Path(__file__).parents[1]
_SOURCES = {"templates/*.html": "jinja2.ext:babel_extract", "static/*.js": "javascript", "**/*.py": "python"}
_OF_OTHER_PACKAGES = (APOLOGY, DEFAULT_GREETING, NO_PREFERENCE)  # which cannot import our marker

logger = logging.getLogger(__name__)


@cache
def catalogue() -> Catalog:
    """Extract the English messages, each with its files and any note for translators."""
    found = Catalog(project="crowdstage", fuzzy=False)
    for pattern, method in _SOURCES.items():
        for path in sorted(_PACKAGE.glob(pattern)):
            if method != "python" or any(mark in path.read_bytes() for mark in (b"N_(", b"gettext(")):
                where = [(path.relative_to(_PACKAGE).as_posix(), 0)]
                for _, message, notes, _ in extract_from_file(
                    method, path, comment_tags=["Translators:"], options={"silent": "false"}, strip_comment_tags=True
                ):
                    found.add(message, locations=where, auto_comments=notes)
    for message in _OF_OTHER_PACKAGES:
        found.add(message)
    return found


def own_translation(folder: Path, language: str) -> str:
    """Read and check `LANGUAGE.po` in a study's folder. It is empty if there is none, and we have that language."""
    locale, shipped = locale_of(language), shipped_po(language)
    path, is_ours = _path_in(folder, language), shipped or locale.language == "en"
    command = f"`{command_line('translate', language, '--study', folder)}`"
    if not path.exists() and is_ours:
        return ""
    if not path.exists():
        raise InputError(f"There is no translation into {locale.english_name}. Start {path} with {command}.")
    text = read_po_file(path, locale)
    if not is_ours and (missing := _untranslated(parse_po(text, locale))):
        if len(missing) == len(catalogue()):
            raise InputError(f"{path} translates none of the page's messages. Fill in the file that {command} writes.")
        logger.warning(
            f"{path} leaves {len(missing)} message(s) in English, such as {missing[0]!r:.60}. {command} adds new ones."
        )
    return text


def write_translation(folder: Path, language: str) -> tuple[Path, int]:
    """Write a `.po` file of all that workers see into a study's folder, for you to fill in.

    Args:
        folder: The study's folder. If it has the file already, that keeps its translations and gains any new messages.
        language: A code such as "fr" or "pt-BR". If we have a translation, the file starts from it.

    Returns:
        The file's path, and how many of its messages are still to be translated.

    Example:
        path, left = write_translation(Path("my-study"), "fr")
    """
    try:
        locale = locale_of(language)
    except ValueError as error:
        raise InputError(f"{error}. Give one such as fr or pt-BR.") from None
    if (path := _path_in(folder, language)).exists():
        translation = parse_po(read_po_file(path, locale), locale)
    else:
        translation = parse_po(read_text(shipped), locale) if (shipped := shipped_po(language)) else _blank(locale)
    translation.update(deepcopy(catalogue()), update_creation_date=False)
    write_po(written := io.BytesIO(), translation, width=120, include_lineno=False)
    write_whole(path, written.getvalue())
    return path, len(_untranslated(translation))


def _path_in(folder: Path, language: str) -> Path:
    """pt-BR.po is also found as pt_BR.po, which is how translators' tools name it."""
    name = str(locale_of(language)).lower()
    same = (path for path in sorted(folder.glob("*.po")) if path.stem.replace("-", "_").lower() == name)
    return next(same, folder / f"{language}.po")


def _blank(locale: Locale) -> Catalog:
    comment = f"# What crowdstage's workers see, in {locale.english_name}. Keep each %(name)s as it is."
    return Catalog(locale, header_comment=comment, project="crowdstage", fuzzy=False)


def _untranslated(translation: Catalog) -> list[object]:
    return [one.id for one in catalogue() if one.id and not ((own := translation.get(one.id)) and is_translated(own))]
