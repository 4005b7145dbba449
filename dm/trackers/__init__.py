"""Belief trackers, by the names that a policy's settings use."""

from dm.belief import Tracker
from dm.trackers import bayes, thesis

TRACKERS: dict[str, Tracker] = {"thesis": thesis.track, "bayes": bayes.track}
