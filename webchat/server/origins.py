"""Telling our own pages from other sites', directly or behind a proxy."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from flask import Flask, request
from flask.sessions import SecureCookieSessionInterface


class Site(NamedTuple):
    public_url: str = ""

    def is_own(self, origin: str | None, environ: Mapping[str, str]) -> bool:
        public = urlsplit(self.public_url)
        own = [f"{scheme}://{environ.get('HTTP_HOST')}" for scheme in ("http", "https")]
        return origin in (*own, f"{public.scheme}://{public.netloc}")


class Cookies(SecureCookieSessionInterface):
    """Through the proxy, the researcher's cookie keeps to our sub-path and to HTTPS."""

    def __init__(self, site: Site) -> None:
        self.public = urlsplit(site.public_url)

    def get_cookie_path(self, app: Flask) -> str:
        return f"{self.public.path}/" if self._is_proxied() else "/"

    def get_cookie_secure(self, app: Flask) -> bool:
        return self._is_proxied() and self.public.scheme == "https"

    def _is_proxied(self) -> bool:
        return request.host == self.public.netloc


def way_to_the_root() -> str:
    """Every address in a page is relative, so that the pages also work under a proxy's sub-path."""
    return "/".join([".."] * (request.path.count("/") - 1)) or "."
