"""The errors that msfix raises."""


class MsfixError(Exception):
    """Input that msfix cannot process. The message gives the cause in words for the user."""


class Refusal(Exception):
    """A fix cannot be shown to be safe. The message completes "Not rewritten, because ..."."""
