"""A generator that yields its own next call, and a driver that steps it. Each first yield is just a return."""

import ast
from collections.abc import Iterator

from msfix.analysis.code import Code
from msfix.analysis.control import without_docstring
from msfix.errors import Refusal
from msfix.graph.calls import arguments
from msfix.graph.scopes import Function, last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.outline import Leave, Part, outline, render


def replace(rewrite: Rewrite, reference: ast.expr, generator: Function) -> bool:
    """If a driver steps this generator, call a plain twin of it instead."""
    code = rewrite.code
    started = code.call_of(reference)
    user = code.parent(started or reference)
    if started and isinstance(user, ast.Assign) and (loop := _driver_loop(code, user)):
        rewrite.replace(reference, _twin(rewrite, reference, generator))
        rewrite.remove(loop)
        return True
    user = code.parent(user) if isinstance(user, ast.keyword) else user
    if not isinstance(user, ast.Call) or not (driver := code.callee(user)):
        return False
    passed = _passed_on(rewrite, user, driver, reference, started)
    if passed is not None:
        rewrite.replace(user, f"{_twin(rewrite, reference, generator)}({', '.join(passed)})")
    return passed is not None


def _driver_loop(code: Code, start: ast.Assign) -> ast.stmt | None:
    block = code.scope.block_of(start)
    following = block[block.index(start) + 1 :][:1]
    return next((loop for loop in following if _stepped(code, loop) == last_name(start.targets[0])), None)


def _stepped(code: Code, loop: ast.stmt) -> str | None:
    """The `g` of `while isinstance(g, GeneratorType): g = next(g)`."""
    match loop:
        case ast.While(
            ast.Call(test, [ast.Name(name), *kind]), [ast.Assign([ast.Name(target)], ast.Call() as step)], []
        ):
            asked = [code.external(each).rpartition(".")[2] for each in (test, *kind)]
            is_test = asked in (["isinstance", "GeneratorType"], ["isinstance", "Generator"], ["isgenerator"])
            is_step = ast.unparse(step) in (f"next({name})", f"{name}.__next__()", f"{name}.send(None)")
            return name if is_test and is_step and target == name else None
    return None


def _passed_on(
    rewrite: Rewrite, call: ast.Call, driver: Function, reference: ast.expr, started: ast.Call | None
) -> list[str] | None:
    """The arguments with which a driver function starts the generator, or None if it is no driver."""
    code = rewrite.code
    match without_docstring(driver.body):
        case [*first, loop, ast.Return(ast.Name(result))] if (
            len(first) < 2 and _stepped(code.at(driver), loop) == result
        ):
            pass
        case _:
            return None
    own = [parameter.arg for parameter in driver.positional][bool(driver.receiver) :]
    match first:
        case [] | [ast.Assign(_, ast.Name())] if started and len(call.args) + len(call.keywords) == 1:
            return _texts(rewrite, started.args, started.keywords)
        case [ast.Assign([ast.Name(target)], ast.Call(ast.Name(function), args, keywords))] if (
            target == result and not started
        ):
            signature = driver.node.args
            forwarded = [*own[1:], *([f"*{signature.vararg.arg}"] if signature.vararg else [])]
            extra = [f"**{signature.kwarg.arg}"] if signature.kwarg else []
            is_plain = [*map(ast.unparse, args), *map(ast.unparse, keywords)] == forwarded + extra
            if is_plain and own[:1] == [function] and call.args[:1] == [reference] and len(call.args) >= len(own):
                return _texts(rewrite, call.args[1:], call.keywords)
            given = arguments(code.names, call, code.scope, driver) or {}
            names = [ast.unparse(each) for each in args]
            if (
                given.get(function) is reference
                and not keywords
                and names == [name for name in given if name != function]
            ):
                return [rewrite.text(given[name]) for name in names]
    raise Refusal(f"`{driver.name}` does more than pass its arguments on to the generator")


def _texts(rewrite: Rewrite, args: list[ast.expr], keywords: list[ast.keyword]) -> list[str]:
    return [*map(rewrite.text, args), *map(rewrite.source.segment, keywords)]


def _twin(rewrite: Rewrite, reference: ast.expr, generator: Function) -> str:
    """Define the plain function after the generator. Returns how to refer to it."""
    node, home = generator.node, generator.parent
    if (
        generator.module is not rewrite.code.scope.module
        or generator.decorators
        or not isinstance(node, ast.FunctionDef)
    ):
        raise Refusal(f"`{generator.name}` is decorated or lies in another file")
    assert home
    inner = rewrite.at(generator)
    name = inner.fresh(f"{generator.name}_result", f"{generator.name}_loop")
    while name in home.bindings or rewrite.code.scope.lookup(name):
        name = inner.fresh(f"{generator.name}_result")
    own_calls = [use for use, callee in rewrite.code.graph.uses[generator] if callee.is_generator]
    tails = [leaf for each in generator.nodes(ast.Yield) for leaf in _leaves(each.value)]
    if generator.nodes(ast.YieldFrom) or any(
        inner.code.resolve(use) != [generator] or inner.code.call_of(use) not in tails for use in own_calls
    ):
        raise Refusal(f"`{generator.name}` uses generators other than by yielding its own next call")
    changes: dict[ast.AST, str] = {use: _renamed(inner, use, name) for use in own_calls}

    def expand(statement: ast.stmt) -> list[Part] | None:
        match statement:
            case ast.Expr(ast.Yield(value)):
                return [Leave(f"return {inner.text(value, changes) if value else None}")]
        return None

    if any(not isinstance(generator.parent_of(each), ast.Expr) for each in generator.nodes(ast.Yield)):
        raise Refusal(f"`{generator.name}` uses the value that is sent to it")
    body = render(inner, outline(inner, node.body, expand))
    header = f"def {name}({ast.unparse(node.args)}):"
    rewrite.at(home).insert_after(node, "\n" * (1 + (home.parent is None)) + inner.suite(header, body))
    return _renamed(rewrite, reference, name)


def _renamed(rewrite: Rewrite, reference: ast.AST, name: str) -> str:
    return f"{rewrite.atom(reference.value)}.{name}" if isinstance(reference, ast.Attribute) else name


def _leaves(value: ast.expr | None) -> Iterator[ast.expr | None]:
    yield from (*_leaves(value.body), *_leaves(value.orelse)) if isinstance(value, ast.IfExp) else [value]
