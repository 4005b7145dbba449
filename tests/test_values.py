"""Typed values: reading, showing and comparing them."""

import pytest

from dm.values.comparing import read_bound, states
from dm.values.reading import find_values, read_value
from dm.values.showing import show_value


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("$1,199.00", "$1,199"),
        ("1.234,50 €", "€1,234.50"),
        ("4,5", "4.5"),
        ("1 425 €", "€1,425"),
        ("1.5E+03", "1500"),
        ("-3", "-3"),
        ("32GB", "32 GB"),
        ('15.6"', "15.6 inches"),
        ("$1.2m", "$1,200,000"),
        ("23.60 pounds", "23.6 pounds"),
        ("1 yr", "1 year"),
        ("1h 30m", "90 minutes"),
        ("4:00 PM", "16:00"),
        ("12:15 a.m.", "00:15"),
        ("Mar 01 1990", "March 1, 1990"),
        ("2024-03-05", "March 5, 2024"),
        ("25/12/2024", "December 25, 2024"),
        ("3rd of June", "June 3"),
        ("TRUE", "yes"),
    ],
)
def test_a_cell_is_read_and_shown(cell, shown):
    assert show_value(read_value(cell)) == shown
    assert read_value(shown) == read_value(cell)


@pytest.mark.parametrize("cell", ["", "PG-13", "7 to 23", "18-25", "COM387", "1 Mill Lane", "$$", "9" * 400])
def test_other_cells_are_no_value(cell):
    assert read_value(cell) is None


def test_values_are_found_in_text():
    text = "four stars, 2 in the north, a 16 in, under 1.5k by half past 4 pm on june 3 for $5 $6"
    assert [(text[start:end], show_value(value)) for value, start, end in find_values(text)] == [
        ("four", "4"),
        ("2", "2"),
        ("16 in", "16 inches"),
        ("1.5k", "1500"),
        ("half past 4 pm", "16:30"),
        ("june 3", "June 3"),
        ("$5", "$5"),
        ("$6", "$6"),
    ]


@pytest.mark.parametrize(
    ("text", "fact", "stated"),
    [
        ("it's 1199 dollars", "$1,199.00", True),
        ("1199 euros", "$1,199.00", False),
        ("£23.60", "23.60 pounds", True),
        ("13", "3", False),
        ("35", "3.5", False),
        ("gate B13", "13", False),
        ("3,5", "3.5", True),
        ("an easy 1 hour 45 minutes", "105 minutes", True),
        ("at 4pm", "16:00", True),
        ("4am", "4:00 PM", False),
        ("930", "9:30 AM", True),
        ("1 March 1990", "Mar 01 1990", True),
        ("1 March 1991", "Mar 01 1990", False),
        ("call 555-0110.", "555 0110", True),
        ("555 0111", "555 0110", False),
        ("+44 1223 315702", "01223315702", True),
        ("it doesn't", "no", True),
        ("it does not", "yes", False),
        ("yes, the restaurant does", "yes", True),
        ("Kew", "Kew", None),
    ],
)
def test_a_text_states_a_fact_however_it_is_written(text, fact, stated):
    assert states(text, fact) is stated


@pytest.mark.parametrize(
    ("wanted", "given", "holds"),
    [
        ("under $1,000", "$999.00", True),
        ("under $1,000", "1000", False),
        ("at most $1,000", "1000", True),
        ("under $1,000", "5 kg", False),
        ("after 5 pm", "17:30", True),
        ("after 5 pm", "9:00 AM", False),
        ("at least 1 TB", "512 GB", False),
        ("between 2 and 4", "4,0", True),
        ("before June 5", "2024-06-03", True),
    ],
)
def test_bounds(wanted, given, holds):
    assert read_bound(wanted).holds(read_value(given)) is holds
