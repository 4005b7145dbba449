"""The tour's page, its button and its report. They need the monitor's key, and show it nowhere."""

import shlex
from functools import partial
from itertools import count, takewhile

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from analysis.log.visits import visits_of
from webchat.monitor.pages import REPORT_HEADERS, see
from webchat.monitor.sign_in import guard
from webchat.server.origins import Site
from webchat.study.batches import Batches
from webchat.tour.rehearsal import TourRehearsal

VISITOR = "visitor-{}"  # each task is done under a new ID, since a worker takes part once


def tour_pages(batches: Batches, rehearsal: TourRehearsal, key: str) -> Blueprint:
    """Make the tour's blueprint, for an app that is mounted one level below the study's."""
    pages = Blueprint("tour", __name__)
    pages.before_request(partial(guard, key, Site(), home=""))

    @pages.route("/", methods=["GET", "POST"])  # the sign-in form posts here
    def page() -> str:
        summary = batches.summary()
        visits = list(takewhile(bool, (visits_of(batches.log, VISITOR.format(number)) for number in count(1))))
        return render_template(
            "tour.html",
            title="crowdstage",
            rehearsal=rehearsal,
            batch=next((batch["name"] for batch in summary if batch["status"] == "open"), None),
            visitor=VISITOR.format(len(visits) + 1),
            under_way=next((visit for own in visits[-1:] for visit in own if visit["status"] == "active"), None),
            finished=sum(batch["done"] for batch in summary),
            folder=shlex.quote(str(batches.folder)),
            simulated_folder=shlex.quote(str(rehearsal.folder)),
        )

    @pages.post("/start")
    def start() -> ResponseReturnValue:
        rehearsal.start()
        return see("#watch")

    @pages.get("/report")
    def report() -> ResponseReturnValue:
        return (rehearsal.report.html, REPORT_HEADERS) if rehearsal.report else see("#read")

    return pages
