"""The researcher's pages. They open only with the key that `serve` prints."""

import hmac
from pathlib import Path

import gevent
from flask import Blueprint, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

import analysis
from webchat.batches import Batches


def admin_pages(batches: Batches, key: str) -> Blueprint:
    pages = Blueprint("admin", __name__, url_prefix="/admin")

    @pages.before_request
    def sign_in() -> ResponseReturnValue | None:
        if hmac.compare_digest(request.args.get("key", "").encode(), key.encode()):
            session["researcher"] = True
            return redirect(request.path.rpartition("/")[2])  # takes the key out of the address bar
        if session.get("researcher"):
            return None
        message = "Open the researcher's link that `crowdstage serve` printed when it started."
        return render_template("notice.html", title="Sign in", message=message, root="." * request.path.count("/")), 401

    @pages.get("")
    def overview() -> str:
        rows = [(batch, batches.workers(batch["name"])) for batch in batches.summary()]
        return render_template("admin.html", title=batches.log.setting("title"), batches=rows, root=".")

    @pages.get("/report")
    def report() -> ResponseReturnValue:
        page: str = gevent.get_hub().threadpool.apply(_report, (batches.folder,))  # chats go on meanwhile
        return page, {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}

    return pages


def _report(folder: Path) -> str:
    return analysis.as_html(analysis.report(folder))
