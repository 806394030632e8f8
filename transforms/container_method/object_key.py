"""`table[x.dtype]` becomes `table.get(x.dtype)`. Python looks up a dtype, None or a member of an Enum."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.referents import Expression, Referent
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .dict_key import is_object


def check(item: ast.Subscript, code: Survey) -> Iterator[Problem]:
    if not isinstance(item.ctx, ast.Load) or not any(_is_looked_into(code, each) for each in code.resolve(item.value)):
        return
    if is_object(code, item.slice) and loses_gradient(code, item):
        message = f"Python looks up the key {code.quote(item.slice)}, which fails, or silently zeroes gradients."
        yield Problem(item, message, partial(fix, item))


def _is_looked_into(code: Survey, table: Referent) -> bool:
    """The compiler itself reads a dict of constants that was made in the graph."""
    if not (isinstance(table, Expression) and isinstance(table.node, ast.Dict)):
        return False
    is_filled_later = not table.node.keys
    return table.scope not in code.graph or is_filled_later or is_computed(code.at(table.scope), table.node)


def fix(item: ast.Subscript, rewrite: Rewrite) -> None:
    code = rewrite.code
    code.require(item.value, Kind.DICT)
    if not code.require(item.slice).is_a("dtype"):
        raise Refusal(f"{code.quote(item.slice)} may be no dtype")
    if code.flow.reaching(item.value):
        raise Refusal("the dict is made in the graph")
    code.assume(f"This assumes that {code.quote(item.value)} has each key that is asked for.")
    rewrite.replace(item, "$table.get($key)", table=item.value, key=item.slice)


PATTERN = Pattern(
    triggers=(ast.Subscript,),
    check=check,
    advice="Use strings as keys, or look the value up in `__init__` or in an `@ops.constexpr` function.",
    fails=Compiler(0),
    warns=Compiler.INTERPRETER,
    messages=("__py_exec_index0_getitem__", "indices must be integers"),
)
