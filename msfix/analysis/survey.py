"""The view of the code that a check is given."""

from .code import Code


class Survey(Code):
    """A finding may rest on what is likely."""
