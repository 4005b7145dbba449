"""What a worker's browser asks for over plain HTTP."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import HTTPException, NotFound

from analysis.log.batches import Batch
from webchat.chat.admission import Admission
from webchat.chat.contexts import ChatContexts
from webchat.chat.protocol import MAX_COMMENT, MAX_TEXT, Join, Json, Refusal, as_refusal, read, unusable
from webchat.pay.screening import screening_pay
from webchat.platforms.links import way_back_with_no_place, worker_in
from webchat.platforms.prolific.gate import Gate
from webchat.server.origins import way_to_the_root
from webchat.study.resources import StudyResources
from webchat.study.settings import files_of, settings_of, translator_of
from webchat.study.survey import asked_at
from webchat.study.wording import IMAGE_TYPES, as_html, kept_image
from webchat.translation.translator import N_, Translator

_IMAGE_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",  # for an SVG
    "Cache-Control": "private, max-age=31536000, immutable",  # its name is its hash
}


def worker_pages(contexts: ChatContexts, gate: Gate, resources: StudyResources) -> Blueprint:
    """Make the blueprint of the task's page and of joining a batch."""
    plans = resources.metadata.stages
    stages = [(plans[name].step or name.capitalize(), plans[name]) for name in resources.metadata.task.stages]
    lengths = {len(task.stages) for task in resources.tasks.listed}  # of tasks in prose
    pages = Blueprint("worker", __name__)

    @pages.get("/")
    def index() -> str:
        return notice(
            contexts.default_translator, N_("Welcome"), N_("To take part, please open the link that you were given.")
        )

    @pages.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "ready"}

    @pages.get("/task/<name>")
    def task(name: str) -> ResponseReturnValue:
        context = contexts.of_batch(name)
        try:
            batch = context.admission.batch(name)
        except Refusal as refusal:
            return notice(contexts.default_translator, N_("Study not found"), refusal.message), 404
        study = settings_of(batch)
        files = files_of(batch)
        worker = worker_in(request.args, batch)
        translator = translator_of(batch)
        settings = {
            "batch": name,
            "worker": worker,
            "secret": request.args.get("SESSION_ID") if worker else None,  # Prolific's unguessable submission ID
            "unavailable": _why_not(context.admission, gate, batch, worker),
            "allowPasting": study.allow_pasting,
            "hasLastQuestions": bool(asked_at("end", study.questions, batch["tasks"])),
            "noPlaceUrl": way_back_with_no_place(context.log, name),
        }
        return _render(
            "task.html",
            translator,
            title=study.title_in(translator),
            study=study,
            batch=batch,
            consent=_with_images(files.consent, files.consent_images),
            instructions=_with_images(files.instructions, files.instructions_images),
            is_preview=context is contexts.previews,
            credit=resources.domain.credit,
            stages=stages,
            lengths=sorted(lengths),
            settings=settings,
            screening_pay=screening_pay(batch),
            max_text=MAX_TEXT,
            max_comment=MAX_COMMENT,
        )

    @pages.get("/images/<name>")
    def image(name: str) -> Response:
        if not (data := kept_image(contexts.live.log, name)):
            raise NotFound
        return Response(data, mimetype=IMAGE_TYPES[name.rpartition(".")[2]], headers=_IMAGE_HEADERS)

    @pages.post("/api/batches/<name>/join")
    def join(name: str) -> ResponseReturnValue:
        admission, joining = contexts.of_batch(name).admission, read(Join, request.get_data())
        if not admission.begun(batch := admission.batch(name), joining.worker):
            if joining.returning:  # the browser may remember another study that had this address
                raise Refusal("not_joined", N_("That worker ID has done no work in this study."), 409)
            gate.check_link(name, joining.worker, joining.secret)
            _make_room(admission, gate, batch)
        return {"token": admission.join(name, joining)}

    @pages.errorhandler(Exception)
    def refuse(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            error = unusable(error.name, error.code or 400)
        translator, name = contexts.default_translator, (request.view_args or {}).get("name", "")
        with suppress(Refusal, sqlite3.Error):
            translator = translator_of(contexts.of_batch(name).admission.batch(name))
        return (refusal := as_refusal(error)).as_json(translator), refusal.status

    return pages


def notice(translator: Translator, title: str, message: str) -> str:
    """Make a page that has only a message. Mark it and its title with `N_`."""
    return _render("notice.html", translator, title=translator.gettext(title), message=translator.gettext(message))


def _render(template: str, translator: Translator, **context: object) -> str:
    """Jinja's own `trans` would take a translation for markup, so templates call these, which give text."""
    return render_template(
        template, translator=translator, _=translator.gettext, ngettext=translator.ngettext, **context
    )


def _with_images(markdown: str, images: Mapping[str, str]) -> Markup:
    return as_html(markdown, {address: f"{way_to_the_root()}/images/{name}" for address, name in images.items()})


def _why_not(admission: Admission, gate: Gate, batch: Batch, worker: str | None) -> Json | None:
    """The refusal that joining would meet, so that nobody reads the instructions for nothing."""
    try:
        if not admission.begun(batch, worker):
            admission.require_first_time(batch, worker)
            _make_room(admission, gate, batch)
            admission.free_seat(batch)
    except Refusal as refusal:
        return refusal.as_json(translator_of(batch))
    return None


def _make_room(admission: Admission, gate: Gate, batch: Batch) -> None:
    try:
        admission.free_seat(batch)
    except Refusal as refusal:
        if refusal.error != "closed":
            gate.free_returned_seats(batch["name"])
