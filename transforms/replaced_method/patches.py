"""Where the project assigns to an attribute of `Tensor`."""

import ast

from msfix.analysis.control import position
from msfix.graph.scopes import Binding


def is_unconditional(patch: Binding) -> bool:
    """Whether a patch is made each time that its module is imported, or its function called."""
    return isinstance(patch.statement, ast.stmt) and patch.statement in patch.scope.body


def place_of(patch: Binding) -> str:
    return f"{patch.scope.module.path.name}:{position(patch.node)[0]}"
