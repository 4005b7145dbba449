"""The researcher's pages open only with the key that `serve` prints, and take forms only from themselves."""

import hmac

from flask import flash, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from webchat.server.origins import Site, way_to_the_root

LOST_ACTION = "Your last action was not carried out, because you had been signed out. Please do it again."


def is_signed_in() -> bool:
    """Say whether this request comes from the researcher."""
    return bool(session.get("researcher"))


def guard(key: str, site: Site, home: str = "admin") -> ResponseReturnValue | None:
    """Check a request for a researcher's page, and return what to answer in its place, if anything.

    Signing in by the form leads to `home`.
    """
    if request.method == "POST" and not site.is_own(request.headers.get("Origin"), request.environ):
        message = "This form came from another site, so nothing was changed."
        return render_template("notice.html", title="Refused", message=message), 403
    given = request.values.get("key")
    if given and hmac.compare_digest(given.strip().encode(), key.encode()):
        session["researcher"] = True
        if session.pop("lost an action", False):
            flash(LOST_ACTION)
        return redirect(f"{way_to_the_root()}{request.path}", 303)  # takes the key out of the address bar
    if is_signed_in():
        return None
    if request.method == "POST" and "key" not in request.form and request.endpoint != "monitor.sign_out":
        session["lost an action"] = True
    lost = LOST_ACTION if session.get("lost an action") else None
    return render_template("monitor/sign_in.html", title="Sign in", was_wrong=bool(given), lost=lost, home=home), 401
