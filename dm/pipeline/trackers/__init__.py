"""Belief trackers, by the names that a policy's settings use."""

from dm.pipeline.belief import Tracker
from dm.pipeline.trackers import bayes, thesis

TRACKERS: dict[str, Tracker] = {"thesis": thesis.track, "bayes": bayes.track}
