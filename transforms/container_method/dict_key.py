"""A dict key that is no string, which 1.9 rejects."""

import ast
from collections.abc import Iterator

from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.rule import Pattern, Problem


def check(node: ast.expr, code: Survey) -> Iterator[Problem]:
    match node:
        case ast.Dict(keys):
            mapping: ast.expr = node
        case (
            ast.Subscript(mapping, key)
            | ast.Call(ast.Attribute(mapping, "get"), [key, *_])
            | ast.Compare(key, [ast.In() | ast.NotIn()], [mapping])
        ) if _is_reported_here(code, node, mapping):
            keys = [key]
        case _:
            return
    for each in filter(None, keys):
        if (found := code.likely(each)).are(*NUMBERS, Kind.BOOL, Kind.NONE, Kind.SEQUENCE):
            message = f"On 1.9 the keys of a dict must be strings, and {code.quote(each)} is none."
            yield Problem(each, message, certain=not (found.basis.claim or code.likely(mapping).basis.claim))
            return


def _is_reported_here(code: Survey, use: ast.expr, mapping: ast.expr) -> bool:
    """A variable's own display or store is the place to report, and not each read of it."""
    is_store = isinstance(use, ast.Subscript) and isinstance(use.ctx, ast.Store)
    is_own = isinstance(mapping, ast.Dict) or bool(code.flow.reaching(mapping))
    return (is_store or not is_own) and code.likely(mapping).are(Kind.DICT)


PATTERN = Pattern(
    triggers=(ast.Dict, ast.Subscript, ast.Call, ast.Compare),
    check=check,
    advice="Use strings as keys, or a tuple in place of a dict whose keys are 0, 1, 2 and so on.",
    fails=Compiler.V1_9,
    messages=("keys should be string", "make_dictkey", "Parse Resolve covert failed", r"'setitem'.*\[Dictionary"),
)
