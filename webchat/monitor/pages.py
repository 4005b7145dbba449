"""The researcher's pages and forms."""

from functools import partial
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from analysis.log.database import Row
from analysis.log.verdicts import add_ruling
from analysis.log.visits import (
    Visit,
    find_visit,
)
from dm.errors import InputError, require_choice
from webchat.chat.contexts import ChatContexts
from webchat.loop.threads import off_the_loop
from webchat.monitor import audit, large_pages
from webchat.monitor.live import Monitor
from webchat.monitor.sign_in import guard
from webchat.monitor.transcripts import transcripts_of
from webchat.pay.money import cents
from webchat.platforms.status import change_status
from webchat.review import exclusions
from webchat.server.origins import Site, way_to_the_root
from webchat.study.batches import Batches, Terms
from webchat.study.resources import StudyResources

_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


def monitor_pages(
    monitor: Monitor, contexts: ChatContexts, resources: StudyResources, key: str, site: Site
) -> Blueprint:
    """Make the blueprint of everything under /admin, which `key` opens."""
    batches, log = monitor.batches, monitor.batches.log
    pages = Blueprint("monitor", __name__, url_prefix="/admin")
    pages.before_request(partial(guard, key, site))

    @pages.context_processor
    def context() -> Row:
        return {"study_title": log.setting("title"), "root": way_to_the_root()}

    @pages.route("", methods=["GET", "POST"])  # the sign-in form posts here
    def overview() -> str:
        return render_template("monitor/overview.html", title="Monitor", panels=Markup(monitor.panels()))

    @pages.get("/")
    def with_a_slash() -> ResponseReturnValue:
        return _see("admin")

    @pages.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        session.clear()
        return _see("admin")

    @pages.get("/report")
    def report() -> ResponseReturnValue:
        page = monitor.reports.run(large_pages.report, batches.folder)
        return page, {"Content-Security-Policy": _REPORT_POLICY}

    @pages.get("/preview")
    def preview() -> ResponseReturnValue:
        name, condition = request.args.get("batch"), request.args.get("condition", "")
        if condition not in log.conditions():
            raise InputError(f"This study has no condition {condition!r}.")
        batch = batches.get(name) if name else Terms(places=1, tasks=1).as_batch(resources)
        return _see(f"task/{contexts.preview(batch, condition)}?{urlencode({'condition': condition})}")

    @pages.get("/batches/<name>")
    def workers(name: str) -> str:
        return monitor.pages.run(large_pages.workers, batches.folder, context(), name)

    @pages.post("/batches/<name>/<any(open, paused, closed):status>")
    def set_status(name: str, status: str) -> ResponseReturnValue:
        change_status(batches, name, status, off_the_loop)
        return _see("admin")

    @pages.get("/batches/<name>/review")
    def review(name: str) -> str:
        minimum = cents(stated) if (stated := request.args.get("minimum")) else None
        return monitor.pages.run(large_pages.review, batches.folder, context(), name, minimum)

    @pages.get("/visits/<int(max=1000000000):visit>/<any(transcript, review):view>")
    def transcript(visit: int, view: str) -> str:
        found = transcripts_of(log, _visit(batches, visit))
        return render_template("monitor/visit.html", title=found["visit"]["worker"], is_blind=view == "review", **found)

    @pages.post("/visits/<int(max=1000000000):visit>/<any(exclude, include):verb>")
    def set_exclusion(visit: int, verb: str) -> ResponseReturnValue:
        if verb == "exclude":
            exclusions.exclude(log, _visit(batches, visit), request.form.get("reason", ""))
        else:
            exclusions.include(log, _visit(batches, visit))
        return _see(f"admin/visits/{visit}/review")

    @pages.get("/audit")
    def audit_page() -> str:
        return render_template("monitor/audit.html", title="Audit", **audit.next_stage(log, resources))

    @pages.post("/audit/<int(max=1000000000):dialogue>/<int(max=1000):stage>")
    def rule(dialogue: int, stage: int) -> ResponseReturnValue:
        require_choice("The ruling", ruling := request.form.get("ruling", ""), audit.RULINGS)
        with log.transaction():
            is_a_stage = add_ruling(log, dialogue, stage, audit.RULINGS[ruling])
        return _see("admin/audit") if is_a_stage else abort(404)

    @pages.errorhandler(InputError)
    def explain(error: InputError) -> ResponseReturnValue:
        return render_template("monitor/refused.html", title="That did not work", message=str(error)), 400

    return pages


def _visit(batches: Batches, visit: int) -> Visit:
    return find_visit(batches.log, visit) or abort(404)


def _see(path: str) -> ResponseReturnValue:
    return redirect(f"{way_to_the_root()}/{path}", 303)
