"""The researcher's pages that show a log: people's, or a rehearsal's."""

from functools import partial

from flask import Blueprint, abort, redirect, render_template
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from analysis.log.database import Row
from analysis.log.visits import find_visit
from dm.errors import InputError
from webchat.monitor import large_pages
from webchat.monitor.live import Monitor
from webchat.monitor.sign_in import guard
from webchat.monitor.transcripts import transcripts_of
from webchat.server.origins import Site, way_to_the_root

REPORT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
}


def monitor_pages(monitor: Monitor, key: str, site: Site) -> Blueprint:
    """Make the blueprint of the pages under /admin, which `key` opens."""
    pages = Blueprint("monitor", __name__, url_prefix="/admin")
    pages.before_request(partial(guard, key, site))
    pages.context_processor(partial(page_context, monitor))

    @pages.before_request
    def wait_for_the_log() -> ResponseReturnValue | None:
        if monitor.version() is not None:
            return None
        message = "The simulated workers have not begun yet. This page will show them once they do."
        return render_template("notice.html", title="Monitor", message=message), {"Refresh": "1"}

    @pages.route("", methods=["GET", "POST"])  # the sign-in form posts here
    def overview() -> str:
        return render_template("monitor/overview.html", title="Monitor", panels=Markup(monitor.panels()))

    @pages.get("/")
    def with_a_slash() -> ResponseReturnValue:
        return see("admin")

    @pages.get("/report")
    def report() -> ResponseReturnValue:
        return monitor.reports.run(large_pages.report, monitor.folder).html, REPORT_HEADERS

    @pages.get("/batches/<name>")
    def workers(name: str) -> str:
        return monitor.pages.run(large_pages.workers, monitor.folder, page_context(monitor), name)

    @pages.get("/visits/<int(max=1000000000):visit>/<any(transcript, review):view>")
    def transcript(visit: int, view: str) -> str:
        with large_pages.snapshot(monitor.folder) as batches:
            found = transcripts_of(batches.log, find_visit(batches.log, visit) or abort(404))
        is_blind = view == "review" and not monitor.is_simulated
        return render_template("monitor/visit.html", title=found["visit"]["worker"], is_blind=is_blind, **found)

    @pages.errorhandler(InputError)
    def explain(error: InputError) -> ResponseReturnValue:
        return render_template("monitor/refused.html", title="That did not work", message=str(error)), 400

    return pages


def page_context(monitor: Monitor) -> Row:
    """Give the values that every page of a monitor shows."""
    return {"study_title": monitor.title, "is_simulated": monitor.is_simulated, "root": way_to_the_root()}


def see(path: str) -> ResponseReturnValue:
    """Send the browser on to a path below our root."""
    return redirect(f"{way_to_the_root()}/{path}", 303)
