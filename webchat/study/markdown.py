"""Markdown as researchers write it, and as pandoc converts it from Word. HTML stays text, but for <img> and <br>."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_SPACED_IMAGE = re.compile(r'!\[(?P<alt>[^][]*)\]\((?P<src>[^\n<>"]{1,255}?\.\w{3,4})(?: "[^"\n]*")?\)')
_HTML_IMAGE = re.compile(r"(?i)<img\s[^<>]*>")
_HTML_BREAK = re.compile(r"(?i)<br ?/?>")
_PANDOC_SIZE = re.compile(r"\{[^{}]*\b(width|height)=[^{}]*\}")
_HTML = re.compile(r"<!--|</?[A-Za-z][A-Za-z0-9]*(\s[^<>]*)?/?>")
_WHOLE_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]*:|/|#")


def parse(text: str, has_image: Callable[[str], bool]) -> list[Token]:
    """Parse a text. An image that is not in standard Markdown counts only if `has_image` knows its address."""
    return _MARKDOWN.parse(text, {"has_image": has_image})


def render(tokens: Sequence[Token]) -> str:
    """Write tokens as HTML."""
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def unshown(tokens: Sequence[Token]) -> Iterator[str]:
    """Say where workers will not get what the writer probably meant."""
    parts = [child for token in tokens for child in token.children or ()]
    for part in parts:
        if part.type == "link_open" and not _WHOLE_ADDRESS.match(address := unquote(str(part.attrs["href"]))):
            yield f"the link to {address!r:.100} leads nowhere. Put that online, and give its whole https:// address."
    texts = (part.content for part in parts if part.type == "text")
    if found := next(filter(None, (_HTML.search(text) or _SPACED_IMAGE.search(text) for text in texts)), None):
        yield (
            f"workers will see {found[0]!r:.100} just as it is written. "
            "Use Markdown in place of HTML, and keep each image in the study's folder."
        )


def _other_image(state: StateInline, silent: bool) -> bool:
    """Read `<img src="logo.png">`, or `![](our logo.png)` with its space."""
    if found := _HTML_IMAGE.match(state.src, state.pos, state.posMax):
        tag = BeautifulSoup(found[0], "html.parser").img
        given = tag.attrs if tag else {}
    elif found := _SPACED_IMAGE.match(state.src, state.pos, state.posMax):
        given = dict(found.groupdict())
    else:
        return False
    if not state.env["has_image"](unquote(address := str(given.get("src", "")))):
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.attrs, image.children = {"src": address}, [Token("text", "", 0, content=str(given.get("alt", "")))]
        if width := re.fullmatch(r"(\d{1,4})(px)?", str(given.get("width", ""))):
            image.attrs["width"] = width[1]
    state.pos = found.end()
    return True


def _size_of_image(state: StateInline, silent: bool) -> bool:
    """Skip the `{width="2in"}` that pandoc writes after each image."""
    follows_image = not state.pending and state.tokens and state.tokens[-1].type == "image"
    if found := follows_image and _PANDOC_SIZE.match(state.src, state.pos, state.posMax):
        state.pos = found.end()
    return bool(found)


def _line_break(state: StateInline, silent: bool) -> bool:
    """Read `<br>`, which is the only way to break a line in a table's cell."""
    if found := _HTML_BREAK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos = found.end()
    return bool(found)


_MARKDOWN = MarkdownIt("js-default")  # in this preset, HTML stays text
for _rule in (_other_image, _size_of_image, _line_break):
    _MARKDOWN.inline.ruler.after("image", _rule.__name__, _rule)
