"""Typed values: numbers with units, money, times, dates, phone numbers, and yes and no.

`reading` finds them in a cell or in text, `showing` writes them, and `comparing` tells whether two agree, whether a
text states one, and whether one is within a bound such as "under $1,000".
"""
