"""A dict key that is no string, which 1.9 rejects."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem


def check(node: ast.Dict | ast.Subscript, code: Survey) -> Iterator[Problem]:
    keys = node.keys if isinstance(node, ast.Dict) else [node.slice] if _is_lookup(code, node) else []
    for key in filter(None, keys):
        if (found := code.likely(key)).are(*NUMBERS, Kind.BOOL, Kind.NONE, Kind.SEQUENCE):
            message = f"On 1.9 the keys of a dict must be strings, and {code.quote(key)} is none."
            is_seen = isinstance(node, ast.Dict) or not code.likely(node.value).basis.claim
            yield Problem(key, message, certain=is_seen and not found.basis.claim)
            return


def _is_lookup(code: Survey, node: ast.Subscript) -> bool:
    """A variable's own display or store is the place to report, and not each read of it."""
    is_own_read = isinstance(node.ctx, ast.Load) and (
        isinstance(node.value, ast.Dict) or code.flow.reaching(node.value)
    )
    return not is_own_read and code.likely(node.value).are(Kind.DICT)


PATTERN = Pattern(
    triggers=(ast.Dict, ast.Subscript),
    check=check,
    advice="Use strings as keys, or a tuple in place of a dict whose keys are 0, 1, 2 and so on.",
    fails=Compiler.V1_9,
    messages=("keys should be string", "make_dictkey", "Parse Resolve covert failed", r"'setitem'.*\[Dictionary"),
)
