"""A stand-in for Prolific's API on loopback. It enforces the documented contract, and keeps its own books.

Transitions and fields follow Prolific's OpenAPI description; `study_type` follows its own CLI; and what a full study
does by itself follows its help page, "Pausing & stopping a study".
"""

import json
import math
import re
import secrets
import threading
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from flask import Flask, abort, make_response, request
from werkzeug.serving import WSGIRequestHandler, make_server

TOKEN = "token-that-must-stay-secret"
FEE = 1 / 3
LARGEST_PAGE = 25  # smaller than clients ask for, so that they must page
REQUIRED = {
    *("name", "description", "external_study_url", "prolific_id_option", "total_available_places"),
    *("estimated_completion_time", "reward", "completion_codes"),
}
TRANSITIONS = {
    "PUBLISH": (["UNPUBLISHED"], "ACTIVE"),
    "SCHEDULE_PUBLISH": (["UNPUBLISHED"], "SCHEDULED"),
    "CANCEL_PUBLISH": (["SCHEDULED"], "UNPUBLISHED"),
    "PAUSE": (["ACTIVE"], "PAUSED"),
    "START": (["PAUSED"], "ACTIVE"),
    "STOP": (["ACTIVE", "PAUSED"], "COMPLETED"),
}
HOLDS_A_PLACE = ("ACTIVE", "AWAITING REVIEW", "APPROVED")


def require(condition, detail, status=400):
    if not condition:
        abort(make_response({"error": {"status": status, "error_code": 1, "title": "No", "detail": [detail]}}, status))


def study_of(submission):
    return submission["parent_study_id"] or submission["study_id"]


class Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class StandIn:
    def __init__(self):
        self.studies, self.submissions, self.prepared = {}, {}, {}
        self.money = []  # (participant, "reward" or "bonus", cents), for each time that any moved
        self.unshown = []  # bonuses that were paid, but take minutes to appear
        self.calls, self.before, self.after = Counter(), {}, {}  # faults, by the view's name and the call's number
        self.server = make_server("127.0.0.1", 0, self._app(), threaded=True, request_handler=Quiet)
        self.url = f"http://127.0.0.1:{self.server.port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def fail(self, view, fault, after=False, call=1):
        """On the view's next call, or a later one, answer with `fault()`: before it takes effect, or after."""
        (self.after if after else self.before)[view, self.calls[view] + call] = fault

    # What participants do on Prolific's site

    def accept(self, study, participant):
        """The submission that they get, whose id is the link's SESSION_ID."""
        assert self._status(study) == "ACTIVE"
        assert len(self._held(study)) < self.studies[study]["total_available_places"]
        entry = {"id": secrets.token_hex(12), "participant": participant, "study_id": study, "status": "ACTIVE"}
        entry["parent_study_id"] = None
        if self.studies[study].get("study_type") == "QUOTA":
            entry |= {"study_id": secrets.token_hex(12), "parent_study_id": study}
        entry |= {"started_at": "2027-01-01T10:00:00Z", "completed_at": None, "return_requested": None}
        return self.submissions.setdefault(entry["id"], entry | {"entered_code": None, "bonus_payments": []})

    def submit(self, submission, code, minutes=3):
        ended = datetime.fromisoformat(submission["started_at"]) + timedelta(minutes=minutes)
        submission |= {"status": "AWAITING REVIEW", "entered_code": code, "completed_at": ended.isoformat()}
        self._status(study_of(submission))

    def show_bonuses(self):
        while self.unshown:
            submission, amount = self.unshown.pop(0)
            submission["bonus_payments"].append(amount)

    # The API

    def balance(self, workspace):
        return {"currency_code": "USD", "available_balance": 100_000}

    def quote(self):
        return {"total_cost": round(request.json["reward"] * request.json["total_available_places"] * (1 + FEE))}

    def create_study(self):
        self._check_study(request.json)
        study = request.json | {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
        return self.studies.setdefault(study["id"], study), 201

    def list_studies(self):
        return self._page(list(self.studies.values()))

    def get_study(self, study):
        require(study in self.studies, "No such study", 404)
        self._status(study)
        return self.studies[study]

    def update_study(self, study):
        old, changes = self.get_study(study), request.json
        if old["status"] != "UNPUBLISHED":
            require(changes.keys() == {"total_available_places"}, "Only the places can change once it is published")
            require(changes["total_available_places"] >= old["total_available_places"], "Places can only rise")
            changes |= {"status": "ACTIVE"} if old["status"] in ("COMPLETED", "AWAITING REVIEW") else {}
        self._check_study(old | changes)
        old |= changes
        return old

    def move_study(self, study):
        sources, target = TRANSITIONS[request.json["action"]]
        require(self.get_study(study)["status"] in sources, "Not from this status")
        self.studies[study]["status"] = target
        return self.studies[study]

    def list_submissions(self):
        renamed = {"participant": "participant_id", "entered_code": "study_code"}
        theirs = [entry for entry in self.submissions.values() if study_of(entry) == request.args["study"]]
        hidden = ("study_id", "parent_study_id", "bonus_payments")
        return self._page([{renamed.get(key, key): row[key] for key in row if key not in hidden} for row in theirs])

    def get_submission(self, submission):
        require(submission in self.submissions, "No such submission", 404)
        return self.submissions[submission]

    def approve(self, submission):
        entry = self.get_submission(submission)
        require(request.json == {"action": "APPROVE"}, "Nobody is ever rejected")
        require(entry["status"] in ("AWAITING REVIEW", "APPROVED"), f"It is {entry['status']}")
        if entry["status"] != "APPROVED":
            entry["status"] = "APPROVED"
            self.money.append((entry["participant"], "reward", self.studies[study_of(entry)]["reward"]))
        return entry

    def request_return(self, submission):
        require(request.json["request_return_reasons"], "Give a reason")
        self.get_submission(submission)["return_requested"] = datetime.now(UTC).isoformat()
        return self.submissions[submission]

    def prepare_bonuses(self):
        lines = [line.split(",") for line in request.json["csv_bonuses"].splitlines()]
        inside = [entry for entry in self.submissions.values() if study_of(entry) == request.json["study_id"]]
        known = {entry[key]: entry for entry in inside for key in ("id", "participant")}
        require(all(who in known and re.fullmatch(r"\d+(\.\d\d?)?", units) for who, units in lines), "A bad line")
        bonuses = [(known[who], int(Decimal(units) * 100)) for who, units in lines]
        self.prepared[bulk := secrets.token_hex(12)] = bonuses
        return {"id": bulk, "total_amount": round(sum(amount for _, amount in bonuses) * (1 + FEE))}, 201

    def pay_bonuses(self, bulk):
        """Each time that it is asked."""
        self.money += [(entry["participant"], "bonus", amount) for entry, amount in self.prepared[bulk]]
        self.unshown += self.prepared[bulk]
        return "", 202

    def _held(self, study):
        theirs = [entry["status"] for entry in self.submissions.values() if study_of(entry) == study]
        return [status for status in theirs if status in HOLDS_A_PLACE]

    def _status(self, study):
        """A study that fills awaits review. If it then loses a submission, it pauses, and recruits no replacement."""
        held, study = self._held(study), self.studies[study]
        is_full = len(held) >= study["total_available_places"]
        if study["status"] in ("ACTIVE", "AWAITING REVIEW") and is_full and "ACTIVE" not in held:
            study["status"] = "AWAITING REVIEW" if "AWAITING REVIEW" in held else "COMPLETED"
        elif study["status"] == "AWAITING REVIEW" and not is_full:
            study["status"] = "PAUSED"
        return study["status"]

    def _check_study(self, study):
        is_weighted = "weightings" in json.dumps(study.get("filters"))
        require(not is_weighted or study.get("study_type") == "QUOTA", "Weighted filters need a quota study")
        require(study.keys() >= REQUIRED, f"Missing: {REQUIRED - study.keys()}")
        minutes, codes = study["estimated_completion_time"], study["completion_codes"]
        require(all(type(study[key]) is int for key in ("reward", "total_available_places")), "Whole numbers only")
        require(study["maximum_allowed_time"] >= 2 + 2 * minutes + 2 * math.sqrt(minutes), "Too little time")
        require(len({code["code"] for code in codes}) == len(codes), "Codes must differ")
        for action in (action for code in codes for action in code["actions"]):
            require(action["action"] != "REQUEST_RETURN" or action.get("return_reason"), "Give a return_reason")

    def _page(self, rows):
        number, size = int(request.args.get("page", 1)), min(int(request.args.get("page_size", 20)), LARGEST_PAGE)
        require(number == 1 or (number - 1) * size < len(rows), "Invalid page", 404)
        following = f"{request.base_url}?page={number + 1}" if number * size < len(rows) else None
        return {"results": rows[(number - 1) * size : number * size], "_links": {"next": {"href": following}}}

    def _app(self):
        app = Flask(__name__)
        for method, path, view in [
            ("GET", "workspaces/<workspace>/balance", self.balance),
            ("POST", "study-cost-calculator", self.quote),
            ("POST", "studies", self.create_study),
            ("GET", "studies", self.list_studies),
            ("GET", "studies/<study>", self.get_study),
            ("PATCH", "studies/<study>", self.update_study),
            ("POST", "studies/<study>/transition", self.move_study),
            ("GET", "submissions", self.list_submissions),
            ("GET", "submissions/<submission>", self.get_submission),
            ("POST", "submissions/<submission>/transition", self.approve),
            ("POST", "submissions/<submission>/request-return", self.request_return),
            ("POST", "submissions/bonus-payments", self.prepare_bonuses),
            ("POST", "bulk-bonus-payments/<bulk>/pay", self.pay_bonuses),
        ]:
            app.add_url_rule(f"/api/v1/{path}/", view_func=view, methods=[method])

        @app.before_request
        def admit():
            if (given := request.headers.get("Authorization")) != f"Token {TOKEN}":
                return {"detail": f"Invalid token: {given}"}, 401  # some errors have no wrapper
            self.calls[request.endpoint] += 1
            return self.before.pop((request.endpoint, self.calls[request.endpoint]), lambda: None)()

        @app.after_request
        def lose_the_answer(response):
            fault = self.after.pop((request.endpoint, self.calls[request.endpoint]), None)
            return make_response(fault()) if fault else response

        return app


def too_many_requests():
    return {"detail": "Request was throttled."}, 429, {"Retry-After": "0"}


def gateway_timeout():
    return "<html>Gateway Time-out</html>", 504
