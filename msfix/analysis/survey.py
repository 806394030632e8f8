"""The view of the code that a check is given."""

from ..compilers import Compiler
from .code import Code


class Survey(Code):
    """A finding may rest on what is likely."""

    # What is reported for. A check need not look further at code that only other compilers get wrong.
    target = Compiler.ALL
