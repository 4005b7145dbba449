"""Telling our own pages from other sites', directly or behind a proxy."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from flask import Flask, request
from flask.sessions import SecureCookieSessionInterface


class Site(NamedTuple):
    """Where our pages are served from: any request's own host, and the proxy's address if there is one."""

    public_url: str = ""

    def is_own(self, origin: str | None, environ: Mapping[str, str]) -> bool:
        """Say whether a request's Origin is one of ours."""
        public = urlsplit(self.public_url)
        own = [f"{scheme}://{environ.get('HTTP_HOST')}" for scheme in ("http", "https")]
        return origin in (*own, f"{public.scheme}://{public.netloc}")


class Cookies(SecureCookieSessionInterface):
    """Flask's session cookies, which through a proxy keep to our sub-path and to HTTPS."""

    def __init__(self, site: Site) -> None:
        self.public = urlsplit(site.public_url)

    def get_cookie_path(self, app: Flask) -> str:
        """Give the path that the cookie is sent under."""
        return f"{self.public.path}/" if self._is_proxied() else "/"

    def get_cookie_secure(self, app: Flask) -> bool:
        """Say whether the cookie is sent only over HTTPS."""
        return self._is_proxied() and self.public.scheme == "https"

    def _is_proxied(self) -> bool:
        return request.host == self.public.netloc


def way_to_the_root() -> str:
    """Give the relative path from this request to our root, so that pages also work under a proxy's sub-path."""
    return "/".join([".."] * (request.path.count("/") - 1)) or "."
