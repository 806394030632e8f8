"""`pop`, `insert`, `extend` and `reverse` on a list of Tensors become a new list.

New versions leave these four to Python. The values are right, and nothing that the list holds has a gradient any more.
A list of constants is made only once, so that each call pops from what the last one has left.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import loops_around, names_read, number, within
from msfix.analysis.interpreter import is_computed, loses_gradient
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind, Values
from msfix.analysis.writes import changed_variable, is_done_by_python
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import assignments
from msfix.rewrite import containers, takeover
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(items, method) if is_done_by_python(call) and (name := changed_variable(code, call)):
            found = code.likely(items)
            if not code.flow.is_local(name) or not found.may_be(Kind.SEQUENCE):
                return
            # A list of sizes is often built with the other three, but seldom popped.
            if method != "pop" and not any(map(_shows_tensor, [found, *map(code.likely, call.args)])):
                return
            if is_computed(code, name) and (loses_gradient(code, call) or _is_used_later(code, call, name)):
                message = f"Python runs this `{method}`, which silently zeroes the gradient of all in `{name.id}`."
                yield Problem(call, message, partial(fix, call, items, method))
            elif method == "pop" and not isinstance(code.parent(call), ast.Expr) and _is_made_once(code, name):
                message = f"Graph mode makes `{name.id}` only once, so each call silently pops another item."
                yield Problem(call, message, partial(fix, call, items, method))


def _is_made_once(code: Survey, name: ast.Name) -> bool:
    is_literal = any(isinstance(each.value, ast.List | ast.BinOp | ast.Subscript) for each in code.flow.reaching(name))
    return is_literal and code.likely(name).is_a("list") and not is_computed(code, name)


def _shows_tensor(values: Values) -> bool:
    return any(each.kind is Kind.TENSOR or (each.items and _shows_tensor(each.items)) for each in values)


def _is_used_later(code: Survey, call: ast.Call, name: ast.Name) -> bool:
    statement = code.scope.statement_of(call)
    reads = code.flow.reads_after(statement, code.flow.reaching(name)) if statement else []
    return any(loses_gradient(code, each) for each in reads)


def fix(call: ast.Call, items: ast.expr, method: str, rewrite: Rewrite) -> None:
    code, statement = rewrite.code, rewrite.code.parent(call)
    containers.require_replaceable(code, items)
    takeover.rely_on_plain_use(code)
    if not code.require(items, Kind.SEQUENCE).is_a("list"):
        raise Refusal(f"{code.quote(items)} may be no plain list")
    if any(isinstance(each, ast.Starred) for each in call.args) or within(call, ast.NamedExpr):
        raise Refusal("it has a `*` or a `:=` among its arguments")
    if names_read(items) & names_read(call.args):
        code.require_pure(*call.args)
        if method == "extend" and not all(code.proved(each).is_a("list", "tuple") for each in call.args):
            raise Refusal(f"its argument may read {code.quote(items)} while that grows")
    replace = partial(rewrite.replace, statement, items=items)
    match statement, method, call.args:
        case ast.Assign() | ast.AnnAssign() | ast.Expr(), "pop", [] | [_]:
            _pop(call, items, statement, rewrite)
        case ast.Expr(), "extend", [more]:
            if not isinstance(more, ast.GeneratorExp) and not code.proved(more).are(Kind.SEQUENCE):
                code.assume(f"This assumes that the compiler knows the length of {code.quote(more)}.")
            replace("$items += $more" if code.proved(more).is_a("list") else "$items += list($more)", more=more)
        case ast.Expr(), "insert", [place, item] if number(place) == 0:
            replace("$items = [$item] + $items", item=item)
        case ast.Expr(), "insert", [place, item]:
            code.require_pure(place, item)
            containers.require_filled(code, items)
            replace("$items = $items[:$place] + [$item] + $items[$place:]", place=place, item=item)
        case ast.Expr(), "reverse", []:
            containers.require_filled(code, items)
            replace("$items = $items[::-1]")
        case _:
            raise Refusal("it stands inside an expression")


def _pop(call: ast.Call, items: ast.expr, statement: ast.stmt, rewrite: Rewrite) -> None:
    code, place = rewrite.code, number(call.args[0]) if call.args else -1
    if not isinstance(place, int):
        raise Refusal("its index is not a literal")
    shorter = rewrite.assignment([items], containers.without_item(rewrite, items, place))
    if isinstance(statement, ast.Expr):
        return rewrite.replace(statement, shorter)
    targets = [target for target, _ in assignments(statement)]
    if names_read(items) & {name.id for name in within(targets, ast.Name)}:
        raise Refusal(f"the assignment's target uses {code.quote(items)} too")
    rewrite.replace(call, "$items[$place]", items=items, place=place)
    is_done_with = isinstance(items, ast.Name) and not code.flow.is_read_after(statement, items.id)
    if not is_done_with or loops_around(code.scope, call):
        rewrite.insert_after(statement, shorter)


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Read an item by its index, and make the new list with slices and `+`. Return it if a caller needs it.",
    fails=Compiler(0),
    warns=Compiler.INTERPRETER,
)
