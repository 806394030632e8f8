"""How many values a generator gives, and whether a `zip` takes enough of them to make running ahead cheap."""

import ast

from msfix.analysis.control import ways_out, within
from msfix.analysis.proof import Proof

from .streams import Stream, takes_all


def rely_on_taking_most(code: Proof, stream: Stream) -> None:
    """Make a fix unsafe that runs a zipped generator to its end, unless the `zip` takes half of its values."""
    zipped = code.parent(stream.values)
    assert isinstance(zipped, ast.Call)
    own = _values_of(code.at(stream.generator), stream.generator.body)
    lengths = [_length(code, each) for each in zipped.args if each is not stream.values]
    if own is None or not _is_walked_whole(code, zipped) or any(each is None or 2 * each < own for each in lengths):
        code.assume(f"`{stream.generator.name}` now runs to its end, which costs more if `zip` stopped much earlier.")


def _is_walked_whole(code: Proof, items: ast.expr) -> bool:
    match user := code.parent(items):
        case ast.For():
            return not ways_out(user)
        case ast.comprehension() if isinstance(terms := code.parent(user), ast.GeneratorExp):
            return takes_all(code, terms) or code.builtin(code.parent(terms)) == "sum"
        case ast.comprehension():
            return True
        case ast.Call() if code.builtin(user) == "enumerate":
            return _is_walked_whole(code, user)
    return takes_all(code, items)


def _length(code: Proof, items: ast.expr) -> int | None:
    match items:
        case ast.Call(_, [count]) if code.builtin(items) == "range":
            return size if isinstance(size := code.proved(count).constant, int) else None
        case ast.Call() if (generator := code.callee(items)) and generator.is_generator:
            return _values_of(code.at(generator), generator.body)
    return code.proved(items).length


def _values_of(code: Proof, body: list[ast.stmt]) -> int | None:
    """The number of values that some statements yield, if it is always the same."""
    total = 0
    for statement in body:
        match statement:
            case ast.Expr(ast.Yield()):
                total += 1
            case ast.For(_, items, inner, []) if within(inner, ast.Yield):
                rounds, each = _length(code, items), _values_of(code, inner)
                if rounds is None or each is None:
                    return None
                total += rounds * each
            case _ if within(statement, ast.Yield, ast.YieldFrom, ast.Return, ast.Break, ast.Continue):
                return None
    return total
