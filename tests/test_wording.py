"""The researcher's consent text and instructions, and their images."""

import hashlib
import re
from urllib.parse import urljoin

import pytest
import requests
from conftest import QUIET_STUDY
from pages import PHONE, assert_accessible
from PIL import Image
from workers import join

from dm.errors import InputError
from webchat.study.wording import as_html, read_wording

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><rect width="90" height="30" fill="teal"/></svg>'
CONSENT = f"""
![Our crest](<our crest.png>) ![A seal](seal.svg)

| What we keep | For how long | {"Unbroken" * 8} |
|---|--:|---|
| Messages | 10 years | `study.db` |

---

> You may stop at any time.
"""


def test_the_page_shows_the_images_that_workers_agreed_to_and_no_other_file(serve, restaurants, open_page, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (texts / "consent.md").write_text(CONSENT)
    (tmp_path / "seal.svg").write_text(SVG)
    Image.new("RGB", (900, 200), "navy").save(crest := texts / "our crest.png")
    Image.new("RGB", (9, 9)).save(unnamed := tmp_path / "unnamed.png")
    server, agreed_to = serve(f'{restaurants}consent = "texts/consent.md"\n{QUIET_STUDY}'), crest.read_bytes()

    page = open_page(link := f"{server.url}/task/main", **PHONE)
    assert page.locator(".prose img").evaluate_all("(all) => all.map((one) => one.naturalWidth)") == [900, 90]
    assert page.get_by_text("10 years").evaluate("(cell) => getComputedStyle(cell).textAlign") == "right"
    assert_accessible(page)

    join(server, "ann")
    Image.new("RGB", (50, 50), "red").save(crest)
    assert server.run("batch", "new", "second").exit_code == 0
    for batch, image in {"main": agreed_to, "second": crest.read_bytes()}.items():
        address = re.search(r'src="(\S+)" alt="Our crest"', requests.get(f"{server.url}/task/{batch}").text)[1]
        assert address.startswith("../")  # so it works under a proxy's prefix
        assert requests.get(urljoin(link, address)).content == image
    for name in ("study.db", "seal.svg", f"{hashlib.sha256(unnamed.read_bytes()).hexdigest()}.png"):
        assert requests.get(f"{server.url}/images/{name}").status_code == 404


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("missing.png", "no such file in"),
        ("", "no such file in"),
        ("a%00b.png", "no such file in"),
        ("https://example.org/logo.png", "nothing from other sites, such as example.org"),
        ("../outside.png", "outside the study's folder"),
        ("consent.md", "is not a PNG"),
        ("cut.png", "It is damaged"),
        ("huge.png", "over the limit of 5 MB"),
    ],
)
def test_an_image_that_cannot_be_shown_is_refused(tmp_path, address, message):
    (folder := tmp_path / "study").mkdir()
    Image.new("RGB", (90, 90)).save(outside := tmp_path / "outside.png")
    (folder / "cut.png").write_bytes(outside.read_bytes()[:60])
    (folder / "huge.png").write_bytes(bytes(6 * 2**20 * (address == "huge.png")))
    (folder / "consent.md").write_text(f"![Logo]({address})")
    with pytest.raises(InputError, match=f"consent.md: the image .* cannot be shown.*{message}"):
        read_wording(folder, "consent.md")


def test_a_batch_that_kept_no_images_shows_their_words():
    assert as_html("![Our <b>](logo.png)", {}).strip() == '<p><img src="data:," alt="Our &lt;b&gt;"></p>'


@pytest.mark.parametrize(
    ("text", "html", "warning"),
    [
        ("![Crest](our crest (1).PNG)", '<img src="kept" alt="Crest">', ""),
        ('![Crest](<our crest (1).PNG>){width="1.2in"\nheight="0.5in"}', '<img src="kept" alt="Crest">', ""),
        ("<IMG alt=A src='our%20crest%20(1).PNG' width=80 onload=go()>", '<img src="kept" width="80" alt="A">', ""),
        ("One<br/>two", "One<br>\ntwo", ""),
        ("`![](our crest (1).PNG)`", "<code>![](our crest (1).PNG)</code>", ""),
        ("<img src=gone.png>", "&lt;img src=gone.png&gt;", "will see '<img src=gone.png>' just as it is written"),
        ("![](long gone.png)", "![](long gone.png)", "will see '![](long gone.png)'"),
        ("[Read this](sheet.pdf)", '<a href="sheet.pdf">Read this</a>', "the link to 'sheet.pdf' leads nowhere"),
        ("[Mail](mailto:a@example.org) if 1 < 2", '<a href="mailto:a@example.org">Mail</a> if 1 &lt; 2', ""),
    ],
)
def test_a_text_as_people_and_pandoc_write_it(tmp_path, caplog, text, html, warning):
    Image.new("RGB", (9, 9)).save(tmp_path / "our crest (1).PNG")
    (tmp_path / "consent.md").write_text(text)
    wording = read_wording(tmp_path, "consent.md")
    assert as_html(wording.text, dict.fromkeys(wording.names, "kept")).strip() == f"<p>{html}</p>"
    assert warning in caplog.text if warning else not caplog.text
