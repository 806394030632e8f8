"""A generator that yields its own next call, under a driver that steps it, gets a plain twin with a loop."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msfix.analysis.control import without_docstring
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function
from msfix.rewrite import tail_calls
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.outline import Leave, Part, branch, holds, outline, render
from msfix.rule import Pattern, Problem

from .drivers import driver_of, loop_after, passed_arguments
from .expansion import check_yields
from .streams import MESSAGES, problem, references


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for reference, generator in references(code):
        if loop_after(code, reference) or driver_of(code, reference):
            yield problem(code, reference, generator, partial(fix, reference, generator))


def fix(reference: ast.expr, generator: Function, rewrite: Rewrite) -> None:
    if generator.module is not rewrite.code.scope.module or generator.decorators:
        raise Refusal(f"`{generator.name}` is decorated or lies in another file")
    twin = _new_name(rewrite, generator)
    _call_twin(rewrite, reference, generator, twin)
    # One twin serves all the drivers of the file.
    for other, scope in rewrite.code.graph.references[generator]:
        if isinstance(other, ast.expr) and other is not reference and scope.module is generator.module:
            with suppress(Refusal):
                _call_twin(rewrite.at(scope), other, generator, twin)
    _define_twin(rewrite.at(generator), twin)


def _new_name(rewrite: Rewrite, generator: Function) -> str:
    """A private one, which replaces no importer's function, and no method of a base class or a subclass."""
    stem = "_" + generator.name.lstrip("_")
    while True:
        name = rewrite.fresh(f"{stem}_result", f"{stem}_loop")
        if not rewrite.source.mentions(name) and not rewrite.code.names.project.functions(name):
            return name


def _call_twin(rewrite: Rewrite, reference: ast.expr, generator: Function, twin: str) -> None:
    code = rewrite.code
    if code.resolve(reference) != [generator]:
        raise Refusal(f"other code may replace {code.quote(reference)}")
    match reference:
        case ast.Name(generator.name):
            callee = rewrite.copy(twin)
        case ast.Attribute(owner, generator.name) if generator.receiver and code.own_attribute(reference):
            callee = rewrite.expression("$owner.$twin", owner=owner, twin=twin)
        case _:
            raise Refusal(f"`{generator.name}` is called under another name")
    if loop := loop_after(code, reference):
        rewrite.replace(reference, callee)
        rewrite.remove(loop)
    elif driver := driver_of(code, reference):
        rewrite.replace(driver.call, "$callee($given)", callee=callee, given=passed_arguments(code, driver, reference))


def _define_twin(rewrite: Rewrite, name: str) -> None:
    """The driver takes only the first value of each call, so a `yield` is a `return`."""
    code, generator = rewrite.code, rewrite.code.function
    check_yields(generator)
    tail_calls.check_rounds(code)
    others = [use for use, callee in code.graph.uses[generator] if callee.is_generator]

    def returning(value: ast.expr | None) -> list[Part]:
        match value:
            case ast.IfExp(test, yes, no):
                return [branch(rewrite, test, returning(yes), returning(no))]
            case ast.Call(callee) if callee in others and code.callee(value) is generator:
                if isinstance(callee, ast.Name) or code.own_attribute(callee):
                    others.remove(callee)
                    return [*tail_calls.update(rewrite, tail_calls.moves(code, value)), tail_calls.AGAIN]
        return [Leave(rewrite.statements("return $value", value=value))]

    def for_statement(statement: ast.stmt) -> list[Part] | None:
        match statement:
            case ast.Expr(ast.Yield(value)):
                return returning(value)
        return None

    parts = outline(rewrite, without_docstring(generator.body), for_statement)
    if others or generator.nodes(ast.YieldFrom) or not isinstance(generator.node, ast.FunctionDef):
        raise Refusal(f"`{generator.name}` uses generators other than by yielding its own next call")
    body = tail_calls.as_loop(rewrite, parts) if holds(parts, tail_calls.AGAIN) else render(rewrite, parts)
    assert generator.parent
    gap = rewrite.blank_lines(1 if generator.parent.parent else 2)
    rewrite.at(generator.parent).insert_after(
        generator.node, "$gap\n$twin", gap=gap, twin=rewrite.twin(generator.node, name, body)
    )


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Write a `while` loop that gives the generator's parameters their next values.",
    messages=MESSAGES,
)
