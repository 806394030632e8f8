"""One call with a step around it: walk down to the base case, then apply the steps upwards, in their order."""

import ast

from msfix.analysis.control import names_bound, names_read, within
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import assignment
from msfix.rewrite.legacy.hoisting import check_order
from msfix.rewrite.legacy.outline import Part, Repeat, outline
from msfix.rewrite.legacy.precedence import Level

from .cases import DONE, Body, Recursion, nodes_of


def rewrite(recursion: Recursion) -> None:
    editor, rest = recursion.rewrite, recursion.rest
    check_shape(recursion)
    on_the_way_down, rest = _split_effects(recursion)
    result = editor.fresh("result", "outcome")
    steps = recursion.assigning(result, rest, dict.fromkeys(recursion.calls, result))
    descent = [*outline(editor, on_the_way_down), *_descent(recursion, rest)]
    needed = _needed(recursion, rest)
    counters = {name: shift for name in sorted(recursion.changing) if (shift := counter_shift(recursion, name))}
    exact = [name for name in counters if recursion.is_integer(name) or _ends_on_equality(recursion, name)]
    down = f"while {recursion.goes_on(recursion.bases)}"
    if exact and needed <= counters.keys():
        counter, top = exact[0], editor.fresh(f"first_{exact[0]}")
        back = [_undo(recursion, name) for name in counters if name in needed or name == counter]
        first: list[Part] = [f"{top} = {counter}", Repeat(down, descent)]
        ascent = Repeat(f"while {counter} {'<' if counters[counter] < 0 else '>'} {top}", [*back, *steps])
    else:
        depth = editor.fresh("depth")
        first = [f"{depth} = 0", Repeat(down, [*descent, f"{depth} = {depth} + 1"])]
        if needed <= counters.keys():
            back = [_undo(recursion, name) for name in sorted(needed)]
        else:
            back = _replay(recursion, first, depth, descent)
        ascent = Repeat(f"while {depth} > 0", [f"{depth} = {depth} - 1", *back, *steps])
    recursion.write([*first, *base_result(recursion, result), ascent, f"return {result}"])


def check_shape(recursion: Recursion) -> None:
    parameters = {parameter.arg for parameter in recursion.function.parameters}
    if not recursion.bases or not recursion.has_fixed_prelude:
        raise Refusal("it does not start by testing its arguments for the base case")
    if names_bound(recursion.statements) & parameters:
        raise Refusal("it assigns to a parameter, and the steps need each level's own value")
    if len(recursion.bases) > 1 and not recursion.is_pure(base.test for base in recursion.bases):
        raise Refusal("the test for a base case has a side effect")


def base_result(recursion: Recursion, name: str) -> list[Part]:
    """Give `name` the result of the base case that holds."""
    *earlier, last = recursion.bases
    parts = recursion.assigning(name, last.body)
    for base in reversed(earlier):
        parts = [recursion.branch(base, recursion.assigning(name, base.body), parts)]
    return parts


def _split_effects(recursion: Recursion) -> tuple[list[ast.stmt], Body]:
    """Calls made for their effect run on the way down. All else waits for the way up, which nobody may notice."""
    rest = recursion.rest
    early: list[ast.stmt] = []
    if recursion.is_pure(recursion.statements):
        return [], rest
    while not isinstance(rest, ast.expr) and isinstance(rest[0], ast.Expr) and not recursion.recurses(rest[:1]):
        early.append(rest[0])
        rest = rest[1:]
    call = recursion.calls[0]
    statement = recursion.function.statement_of(call)
    if len(recursion.calls) > 1 or not statement or not (isinstance(rest, ast.expr) or statement is rest[0]):
        raise Refusal("it has side effects, and computes something before it calls itself")
    check_order(recursion.code, call, rest if isinstance(rest, ast.expr) else statement, pure=False)
    return early, rest


def _has_one_move(recursion: Recursion) -> bool:
    """Whether all calls pass the same arguments, computed from the parameters alone."""
    moves = [{name: ast.unparse(value) for name, value in each.items()} for each in recursion.moves.values()]
    arguments = [value for each in recursion.moves.values() for value in each.values()]
    return all(each == moves[0] for each in moves) and not names_read(arguments) & names_bound(nodes_of(recursion.rest))


def _descent(recursion: Recursion, rest: Body) -> list[Part]:
    if _has_one_move(recursion):
        return recursion.update(recursion.calls[0])

    def moving(node: ast.AST | None) -> list[Part]:
        return [
            *recursion.update(
                next(call for call in recursion.calls if node and recursion.function.contains(node, call))
            ),
            DONE,
        ]

    def expand(statement: ast.stmt) -> list[Part] | None:
        if isinstance(statement, ast.If) or not recursion.recurses([statement]):
            return None
        return recursion.parts([statement], moving) if isinstance(statement, ast.Return) else moving(statement)

    return recursion.landed(
        recursion.parts(rest, moving) if isinstance(rest, ast.expr) else outline(recursion.rewrite, rest, expand)
    )


def _needed(recursion: Recursion, rest: Body) -> set[str]:
    """The changing parameters that the steps read."""
    passed = set(within(recursion.calls, ast.Name))
    return recursion.changing & {name.id for name in within(nodes_of(rest), ast.Name) if name not in passed}


def counter_shift(recursion: Recursion, name: str) -> int | None:
    """The fixed step of a parameter that counts, and so can be stepped back exactly."""
    shifts = {recursion.shift(name, moves.get(name)) for moves in recursion.moves.values()}
    is_tested = any(_compared(base.test, name) for base in recursion.bases)
    counts = recursion.is_integer(name) or (is_tested and not recursion.is_float(name))
    return shifts.pop() if len(shifts) == 1 and counts else None


def _compared(test: ast.expr, name: str) -> list[ast.Compare]:
    return [each for each in within(test, ast.Compare) if name in map(ast.unparse, (each.left, *each.comparators))]


def _ends_on_equality(recursion: Recursion, name: str) -> bool:
    """Whether the recursion ends only when a counter hits an int, so that it held whole numbers all along."""
    for base in recursion.bases:
        match base.test:
            case ast.Compare(ast.Name(left), [op], [right]) if left == name and isinstance(
                recursion.constant(right), int
            ):
                if isinstance(op, ast.Eq if base.holds else ast.NotEq):
                    continue
        return False
    return True


def _undo(recursion: Recursion, name: str) -> Part:
    move = recursion.moves[recursion.calls[0]][name]
    assert isinstance(move, ast.BinOp)
    sign = "+" if isinstance(move.op, ast.Sub) else "-"
    return f"{name} = {name} {sign} {recursion.rewrite.text(move.right, level=Level.PRODUCT)}"


def _replay(recursion: Recursion, first: list[Part], depth: str, descent: list[Part]) -> list[Part]:
    """Arguments that cannot be stepped back are computed again from the top; graph mode has no stack to keep them."""
    if not recursion.is_pure(recursion.statements):
        raise Refusal("it has side effects, and its steps need arguments that cannot be stepped back")
    editor = recursion.rewrite
    saved = {name: editor.fresh(f"first_{name}") for name in sorted(recursion.changing)}
    first.insert(0, assignment((copy, name) for name, copy in saved.items()))
    left = editor.fresh("levels")
    return [
        assignment(saved.items()),
        f"{left} = {depth}",
        Repeat(f"while {left} > 0", [*descent, f"{left} = {left} - 1"]),
    ]
