"""Reading a free-text reply in a slot domain: which options it presented, and which details it stated of each.

Start at `reading.py`. `markdown` and `passage` give the plain words; `presenting` finds the options in them, and
`choosing` the one that the user takes; `stating` finds the details, from the `claims` that `quantities` and `yes_or_no`
help it collect; and `marking` checks a worker's typed answer.
"""
