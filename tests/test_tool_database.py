"""A dialogue's own database: a tool may do anything to its copy, and nobody else's ever changes."""

import copy
import json
from datetime import date
from typing import Literal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dm.domains.tools.database import changed, difference, working_copy
from dm.domains.tools.functions import FunctionTool
from dm.domains.tools.toolbox import FunctionToolbox
from dm.errors import InputError, ToolError
from dm.turn import Change

SHOP = {"orders": {"A1": {"status": "open", "items": [{"sku": "hat"}]}}, "log": []}
values = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from("ab"),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=12,
)


@given(values, values)
def test_logged_changes_turn_one_database_into_the_other(old, new):
    untouched = copy.deepcopy(old)
    logged = msgspec.json.decode(msgspec.json.encode(list(difference(old, new))), type=list[Change])
    assert (changed(old, logged), old) == (new, untouched)


@pytest.mark.parametrize(
    "reach",
    [
        lambda orders: orders["A1"],
        lambda orders: orders.get("A1"),
        lambda orders: orders.pop("A1"),
        lambda orders: orders.popitem()[1],
        lambda orders: orders.setdefault("A1", {}),
        lambda orders: next(iter(orders.values())),
        lambda orders: dict(orders.items())["A1"],
        lambda orders: dict(orders)["A1"],
        lambda orders: {**orders}["A1"],
        lambda orders: (orders | {})["A1"],
        lambda orders: ({} | orders)["A1"],
        lambda orders: orders.copy()["A1"],
        lambda orders: copy.copy(orders)["A1"],
        lambda orders: copy.deepcopy(orders)["A1"],
        lambda orders: json.loads(json.dumps(orders))["A1"],
    ],
)
def test_no_way_of_reaching_a_row_alters_the_shared_database(reach):
    shared = copy.deepcopy(SHOP)
    order = reach(working_copy(shared)["orders"])
    order["status"] = "lost"
    order["items"][0]["sku"] = "sock"
    order["items"].append({})
    assert shared == SHOP


def cancel(db, order_id: str, reason: Literal["late", "other"] = "other", on: date | None = None) -> dict:
    """Cancel an order.

    Args:
        order_id: Such as A1.
    """
    db["log"].append(on.weekday() if on else reason)
    if db["orders"][order_id]["status"] != "open":
        raise ToolError("That order is not open.")
    db["orders"][order_id]["status"] = "cancelled"
    return db["orders"][order_id]


def test_a_schema_comes_from_the_signature_and_the_docstring():
    schema = FunctionTool(cancel).schema
    assert (schema["name"], schema["description"]) == ("cancel", "Cancel an order.")
    assert schema["parameters"]["properties"]["order_id"] == {"type": "string", "description": "Such as A1."}
    assert schema["parameters"]["required"] == ["order_id"]
    with pytest.raises(InputError, match="first parameter is the database"):
        FunctionTool(lambda: 0)


def test_only_a_call_that_succeeds_changes_the_database():
    toolbox = FunctionToolbox({"cancel": FunctionTool(cancel)}, SHOP)
    assert "'order_id' is a required" in toolbox.call("cancel", {})["error"]
    assert "Check reason" in toolbox.call("cancel", {"order_id": "A1", "reason": "whim"})["error"]
    assert "Check on" in toolbox.call("cancel", {"order_id": "A1", "on": "soon"})["error"]
    assert "Did you mean 'cancel'" in toolbox.call("cancl", {})["error"]
    assert not toolbox.fault
    assert toolbox.call("cancel", {"order_id": "Z9"}) == {"error": "The tool failed, and changed nothing."}
    assert "raised KeyError" in toolbox.fault
    assert toolbox.database == SHOP

    assert toolbox.call("cancel", {"order_id": "A1", "on": "2027-01-05"})["status"] == "cancelled"
    assert toolbox.call("cancel", {"order_id": "A1"}) == {"error": "That order is not open."}
    assert [change for call in toolbox.calls for change in call.changes] == [
        Change(("orders", "A1", "status"), "open", "cancelled"),
        Change(("log", 0), after=1),
    ]
