"""Belief trackers, by the names that a policy's settings use."""

from typing import Literal

from dm.pipeline.belief import Tracker
from dm.pipeline.trackers import bayes, thesis

TrackerName = Literal["thesis", "bayes", "wary"]
TRACKERS: dict[str, Tracker] = {"thesis": thesis.track, "bayes": bayes.track, "wary": bayes.track_warily}
