"""The code that drives a trampoline: `while isinstance(step, GeneratorType): step = next(step)`."""

import ast
from typing import NamedTuple

from msfix.analysis.code import Code
from msfix.analysis.control import without_docstring
from msfix.errors import Refusal
from msfix.graph.calls import arguments
from msfix.graph.scopes import Function, last_name

_GENERATOR_TYPES = ("types.GeneratorType", "typing.Generator", "collections.abc.Generator")


class Driver(NamedTuple):
    """A call of a function that drives a generator. `start` is that function's statement before its loop."""

    call: ast.Call
    function: Function
    start: list[ast.stmt]


def loop_after(code: Code, reference: ast.expr) -> ast.stmt | None:
    """The driving loop that follows `step = gen(x)`."""
    started = code.call_of(reference)
    match started and code.parent(started):
        case ast.Assign([ast.Name(name)]) as start:
            block = code.scope.block_of(start)
            return next((loop for loop in block[block.index(start) + 1 :][:1] if _driven(code, loop) == name), None)
    return None


def driver_of(code: Code, reference: ast.expr) -> Driver | None:
    """The `drive(gen, x)` or `drive(gen(x))` around a reference to a generator."""
    call = code.parent(code.call_of(reference) or reference)
    call = code.parent(call) if isinstance(call, ast.keyword) else call
    if isinstance(call, ast.Call) and (function := code.callee(call)):
        match without_docstring(function.body):
            case [*start, loop, ast.Return(ast.Name(result))] if _driven(code.at(function), loop) == result:
                return Driver(call, function, start)
    return None


def _driven(code: Code, loop: ast.stmt) -> str | None:
    """The variable that a driving loop steps."""
    match loop:
        case ast.While(ast.Call(test, [ast.Name(name), *kind]), [ast.Assign([ast.Name(target)], step)], []):
            asked = [code.external(each) for each in (test, *kind)]
            is_test = asked in [["inspect.isgenerator"], *(["builtins.isinstance", each] for each in _GENERATOR_TYPES)]
            return name if is_test and target == name == _advanced(code, step) else None
    return None


def _advanced(code: Code, step: ast.expr) -> str:
    """The `g` of `next(g)`, `g.__next__()` or `g.send(None)`."""
    match step:
        case ast.Call(_, [ast.Name(name)], []) if code.builtin(step) == "next":
            return name
        case ast.Call(ast.Attribute(ast.Name(name), "__next__"), []):
            return name
        case ast.Call(ast.Attribute(ast.Name(name), "send"), [ast.Constant(None)]):
            return name
    return ""


def passed_arguments(code: Code, driver: Driver, reference: ast.expr) -> list[ast.expr | ast.keyword]:
    """The arguments with which a driver starts the generator, as its caller writes them."""
    call, function, started = driver.call, driver.function, code.call_of(reference)
    own = [parameter.arg for parameter in function.positional[bool(function.receiver) :]]
    given = arguments(code.names, call, code.scope, function) or {}
    stepped = _driven(code.at(function), function.body[-2])
    match driver.start:
        case [] if started and given == {stepped: started}:
            return [*started.args, *started.keywords]
        case [ast.Assign([ast.Name(name)], ast.Name(source))] if started and name == stepped:
            if given == {source: started}:
                return [*started.args, *started.keywords]
        case [ast.Assign([ast.Name(name)], ast.Call(ast.Name(starter)) as start)] if not started and name == stepped:
            comes_first = own[:1] == [starter] and call.args[:1] == [reference]
            if comes_first and len(call.args) >= len(own) and _forwards_all(function, own[1:], start):
                return [*call.args[1:], *call.keywords]
            others = [each for each in given if each != starter]
            if given.get(starter) is reference and not start.keywords and _plain_names(start.args) == others:
                return [given[each] for each in others]
    raise Refusal(f"`{function.name}` does more than pass its arguments on to the generator")


def _forwards_all(function: Function, parameters: list[str], start: ast.Call) -> bool:
    """Whether a call passes on these parameters, and the function's `*args` and `**kwargs`."""
    signature = function.node.args
    starred = [last_name(each.value) for each in start.args[len(parameters) :] if isinstance(each, ast.Starred)]
    return (
        _plain_names(start.args) == parameters + [""] * len(starred)
        and starred == [each.arg for each in [signature.vararg] if each]
        and [(each.arg, last_name(each.value)) for each in start.keywords]
        == [(None, each.arg) for each in [signature.kwarg] if each]
        and not signature.kwonlyargs
    )


def _plain_names(values: list[ast.expr]) -> list[str]:
    return [each.id if isinstance(each, ast.Name) else "" for each in values]
