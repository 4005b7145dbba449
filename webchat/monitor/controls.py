"""The monitor's forms, and the pages that lead to them. Only people's work has these: a rehearsal is only read."""

from urllib.parse import urlencode

from flask import Blueprint, abort, render_template, request, session
from flask.typing import ResponseReturnValue

from analysis.log.verdicts import add_ruling
from analysis.log.visits import find_visit
from dm.errors import InputError, require_choice
from webchat.chat.contexts import ChatContexts
from webchat.loop.threads import off_the_loop
from webchat.monitor import audit, large_pages
from webchat.monitor.live import Monitor
from webchat.monitor.pages import page_context, see
from webchat.pay.money import cents
from webchat.platforms.status import change_status
from webchat.review import exclusions
from webchat.study.batches import Batches, Terms
from webchat.study.resources import StudyResources


def add_controls(
    pages: Blueprint, monitor: Monitor, batches: Batches, contexts: ChatContexts, resources: StudyResources
) -> None:
    """Add previews, the batches' buttons, the review, exclusions and the audit to a monitor's pages."""
    log = batches.log

    @pages.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        session.clear()
        monitor.disconnect_all()  # or the browser's other tabs would stay live
        return see("admin")

    @pages.get("/preview")
    def preview() -> ResponseReturnValue:
        name, condition = request.args.get("batch"), request.args.get("condition", "")
        if condition not in log.conditions():
            raise InputError(f"This study has no condition {condition!r}.")
        batch = batches.get(name) if name else Terms(places=1, tasks=1).as_batch(resources)
        return see(f"task/{contexts.preview(batch, condition)}?{urlencode({'condition': condition})}")

    @pages.post("/batches/<name>/<any(open, paused, closed):status>")
    def set_status(name: str, status: str) -> ResponseReturnValue:
        change_status(batches, name, status, off_the_loop)
        return see(f"admin#batch-{batches.get(name)['number']}")  # they stay where they were on the page

    @pages.get("/batches/<name>/review")
    def review(name: str) -> str:
        minimum = cents(stated) if (stated := request.args.get("minimum")) else None
        return monitor.pages.run(large_pages.review, monitor.folder, page_context(monitor), name, minimum)

    @pages.post("/visits/<int(max=1000000000):visit>/<any(exclude, include):verb>")
    def set_exclusion(visit: int, verb: str) -> ResponseReturnValue:
        found = find_visit(log, visit) or abort(404)
        if verb == "exclude":
            exclusions.exclude(log, found, request.form.get("reason", ""))
        else:
            exclusions.include(log, found)
        return see(f"admin/visits/{visit}/review")

    @pages.get("/audit")
    def audit_page() -> str:
        return render_template("monitor/audit.html", title="Audit", **audit.next_stage(log, resources))

    @pages.post("/audit/<int(max=1000000000):dialogue>/<int(max=1000):stage>")
    def rule(dialogue: int, stage: int) -> ResponseReturnValue:
        require_choice("The ruling", ruling := request.form.get("ruling", ""), audit.RULINGS)
        with log.transaction():
            is_a_stage = add_ruling(log, dialogue, stage, audit.RULINGS[ruling])
        return see("admin/audit") if is_a_stage else abort(404)
