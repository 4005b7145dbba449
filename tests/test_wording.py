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
