"""Finding the lines at which graph mode departs from PyNative mode, with no knowledge of why it might.

`tracer` records the variables before each statement of an eager run. `trial` makes a Cell of some statements and runs
it in both modes. `search` chooses the statements to try.
"""
