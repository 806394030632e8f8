"""A dict key that is no string, which 1.9 rejects. 2.0 takes numbers and tuples too."""

import ast
from collections.abc import Iterator

from msfix.analysis.interpreter import host_function
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS, Kind
from msfix.compilers import Compiler
from msfix.graph.referents import Expression
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem


def check(node: ast.expr, code: Survey) -> Iterator[Problem]:
    if any(isinstance(each, ast.Call) and host_function(code, each) for each in code.scope.ancestors(node)):
        return  # Python is given the whole call.
    match node:
        case ast.Dict(keys):
            mapping: ast.expr = node
        case (
            ast.Subscript(mapping, key)
            | ast.Call(ast.Attribute(mapping, "get"), [key, *_])
            | ast.Compare(key, [ast.In() | ast.NotIn()], [mapping])
        ) if _is_reported_here(code, node, mapping):
            keys = [key]
        case ast.Call(ast.Attribute(mapping, "keys" | "values" | "items"), []) if _is_numbered_outside(code, mapping):
            message = f"On 1.9 the keys of a dict must be strings, unlike those of {code.quote(mapping)}."
            yield Problem(mapping, message, fails=Compiler.V1_9)
            return
        case _:
            return
    for each in filter(None, keys):
        found = code.likely(each)
        is_certain = not (found.basis.claim or code.likely(mapping).basis.claim)
        if is_object(code, each):
            message = f"This version takes no object such as {code.quote(each)} as the key of a dict."
            # 2.0 lets `get` miss with any key, and takes a member of an Enum of strings.
            is_rejected = not isinstance(node, ast.Call) and found.are(Kind.NONE, Kind.OBJECT)
            yield Problem(each, message, certain=is_certain and (is_rejected or Compiler.V1_9 in code.target))
            return
        if Compiler.V1_9 in code.target and found.are(*NUMBERS, Kind.BOOL, Kind.SEQUENCE):
            message = f"On 1.9 the keys of a dict must be strings, and {code.quote(each)} is none."
            yield Problem(each, message, fails=Compiler.V1_9, certain=is_certain)
            return


def is_object(code: Survey, key: ast.expr) -> bool:
    """Whether a key is None, an object such as a dtype, or a member of an Enum."""
    homes = (each.scope for each in code.resolve(key) if isinstance(each, Expression))
    is_member = any(isinstance(each, Class) and "enum.Enum" in code.names.framework_bases(each) for each in homes)
    return is_member or code.likely(key).are(Kind.NONE, Kind.OBJECT)


def _is_reported_here(code: Survey, use: ast.expr, mapping: ast.expr) -> bool:
    """A variable's own display or store is the place to report, and not each read of it."""
    is_store = isinstance(use, ast.Subscript) and isinstance(use.ctx, ast.Store)
    is_own = isinstance(mapping, ast.Dict) or bool(code.flow.reaching(mapping))
    return (is_store or not is_own) and code.likely(mapping).are(Kind.DICT)


def _is_numbered_outside(code: Survey, mapping: ast.expr) -> bool:
    match code.resolve(mapping):
        case [Expression(ast.Dict([ast.Constant(int() | float()), *_]), scope)]:
            return scope not in code.graph
    return False


PATTERN = Pattern(
    triggers=(ast.Dict, ast.Subscript, ast.Call, ast.Compare),
    check=check,
    advice="Use strings as keys, or a tuple in place of a dict whose keys are 0, 1, 2 and so on.",
    fails=Compiler.OLD,
    messages=(
        "keys should be string",
        "make_dictkey",
        "Parse Resolve covert failed",
        "evaluator key only supports",
        r"'[gs]etitem'.*[\[<]Dictionary",
    ),
)
