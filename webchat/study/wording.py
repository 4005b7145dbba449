"""The researcher's consent text and instructions: Markdown, with images from the study's folder.

An image is part of what a worker agreed to, so the log keeps a copy, named by its hash. Pages serve only those copies,
and never a file of the folder.
"""

import hashlib
import io
import logging
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from markdown_it.token import Token
from markupsafe import Markup
from PIL import Image

from analysis.log.database import Log
from dm.errors import InputError
from dm.files import MB, read_bytes, read_text
from webchat.study.markdown import parse, render, unshown

MAX_WORDING = 50_000  # characters
MAX_IMAGE = 5 * MB
MAX_IMAGES = 20  # in one text
IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "svg": "image/svg+xml",
}

_SUFFIXES = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}  # a phone's JPEG may be an MPO

logger = logging.getLogger(__name__)


class Wording(NamedTuple):
    """A text in Markdown, and the images that it shows."""

    text: str
    names: dict[str, str]  # of the images' copies, by the address that the text gives
    images: dict[str, bytes]  # by those names


def read_wording(folder: Path, name: str | None) -> Wording:
    """Read one of a study's texts with its images. With no name, the text is empty."""
    if not name:
        return Wording("", {}, {})
    text = read_text(path := folder / name, limit=MB).strip()
    if not 0 < len(text) <= MAX_WORDING:
        raise InputError(f"{path} has {len(text)} characters. Write from 1 to {MAX_WORDING:,}.")
    folders = [path.parent, folder]
    tokens = parse(text, has_image=lambda address: _file_at(address, folders) is not None)
    for problem in unshown(tokens):
        logger.warning(f"{path}: {problem}")
    addresses = dict.fromkeys(map(_address, _linked_images(tokens)))
    if len(addresses) > MAX_IMAGES:
        raise InputError(f"{path} shows {len(addresses)} images, and at most {MAX_IMAGES} can be kept. Remove some.")
    wording = Wording(text, {}, {})
    for address in addresses:
        try:
            data = read_bytes(_find_image(address, folders), MAX_IMAGE)
            wording.names[address] = copy = f"{hashlib.sha256(data).hexdigest()}.{_suffix_of(data)}"
        except InputError as error:
            raise InputError(f"{path}: the image {address!r:.100} cannot be shown. {error}") from None
        wording.images[copy] = data
    return wording


def keep_images(log: Log, images: Mapping[str, bytes]) -> None:
    """Copy images into the log."""
    for name, data in images.items():
        log.set_setting(f"image {name}", b64encode(data).decode())


def kept_image(log: Log, name: str) -> bytes:
    """Give the log's copy of an image, or no bytes if it has none."""
    return b64decode(log.setting(f"image {name}") or "")


def as_html(markdown: str, urls: Mapping[str, str]) -> Markup:
    """Set out a text for the page. `urls` says where each of its images is served."""
    tokens = parse(markdown, has_image=urls.__contains__)
    for image in _linked_images(tokens):
        image.attrSet("src", urls.get(_address(image), "data:,"))  # a batch of 0.1.0 kept none, and shows its words
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = "h3"  # the page has the higher ones
        elif token.type == "table_open":
            token.attrSet("tabindex", 0)  # a wide one scrolls, by the keyboard too
        elif alignment := token.attrs.pop("style", None):  # the page's security policy forbids styles in line
            token.attrSet("class", str(alignment).removeprefix("text-align:"))
    return Markup(render(tokens))


def _linked_images(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        for child in token.children or ():
            if child.type == "image" and not _address(child).startswith("data:"):
                yield child


def _address(image: Token) -> str:
    return unquote(str(image.attrs["src"]))


def _find_image(address: str, folders: Sequence[Path]) -> Path:
    if "://" in address or address.startswith("//"):
        site = urlsplit(address.replace("[", "").replace("]", "")).netloc
        raise InputError(f"The page loads nothing from other sites, such as {site}. Save it in the study's folder.")
    if not (path := _file_at(address, folders)):
        raise InputError(f"There is no such file in {folders[0]}. Put it there, or correct its name.")
    if not any(path.is_relative_to(folder.resolve()) for folder in folders):
        raise InputError("It is outside the study's folder. Copy it in.")
    return path


def _file_at(address: str, folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        with suppress(ValueError, OSError):  # no file can have such a name
            if (path := (folder / address.replace("\\", "/")).resolve()).is_file():
                return path
    return None


def _suffix_of(data: bytes) -> str:
    """Tell an image's kind by what it holds, so that no other file can be shown under an image's name."""
    with suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "GIF", "WEBP"])
        image.verify()
        return _SUFFIXES[image.format or ""]
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        if ElementTree.fromstring(data).tag == "{http://www.w3.org/2000/svg}svg":
            return "svg"
    raise InputError("It is damaged, or is not a PNG, JPEG, GIF, WebP or SVG. Save it again as one of those.")
