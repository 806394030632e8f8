"""A wrapper that changes the arguments or the result, and which `functools.wraps` hides from the compiler."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from msfix.analysis.code import Code
from msfix.analysis.survey import Survey
from msfix.analysis.writes import changed_variable
from msfix.graph.framework import JIT, TRANSFORMS
from msfix.graph.referents import Expression
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    yield from _decorators(function, code)
    for call in code.nodes(ast.Call):
        if any(_is_lost(code, each) for each in _wrappers_behind(code, call.func)):
            message = f"Graph mode silently leaves out the wrapper in {code.quote(call.func)}, and calls what it wraps."
            yield Problem(call.func, message, certain=False)


def _wrappers_behind(code: Survey, callee: ast.expr) -> Iterator[Function]:
    """The wrappers that host code has put round a function by a call, as in `self.block = residual(block)`."""
    for each in code.resolve(callee):
        if isinstance(each, Expression) and isinstance(each.node, ast.Call) and each.scope not in code.graph:
            yield from code.graph.compilation.wrappers(each.node.func, each.scope)


def _is_lost(code: Survey, wrapper: Function) -> bool:
    return code.graph.compilation.is_skipped(wrapper) and not _only_passes_on(code.at(wrapper))


def _decorators(function: Function, code: Survey) -> Iterator[Problem]:
    # Those above `jit` run on the host.
    named = zip(function.decorators[::-1], code.names.decorators(function)[::-1], strict=True)
    for decorator, _ in takewhile(lambda each: each[1] not in TRANSFORMS, named):
        for wrapper in code.graph.compilation.wrappers(decorator, function.parent or function):
            if _is_lost(code, wrapper):
                message = f"Graph mode silently leaves out {code.quote(decorator)}, and calls `{function.name}` itself."
                yield Problem(decorator, message, certain=False)


def _only_passes_on(code: Code) -> bool:
    """Whether a wrapper gives the result of one call with its own arguments, as one that logs or times does."""
    results = [_value(code, each.value) for each in code.nodes(ast.Return) if each.value]
    is_plain = all(isinstance(each, ast.Call) and _is_plain_call(code, each) for each in results)
    return (
        is_plain
        and not _changes_arguments(code)
        and not any(_sets_gradient(code, each) for each in code.nodes(ast.With))
    )


def _changes_arguments(code: Code) -> bool:
    changed = (changed_variable(code, each) for each in [*code.nodes(ast.Subscript), *code.nodes(ast.Call)])
    return any(isinstance(binding.node, ast.arg) for name in changed if name for binding in code.flow.reaching(name))


def _sets_gradient(code: Code, block: ast.With) -> bool:
    managers = (each.context_expr.func for each in block.items if isinstance(each.context_expr, ast.Call))
    return any(code.external(each).endswith(("no_grad", "enable_grad")) for each in managers)


def _value(code: Code, result: ast.expr) -> ast.expr | None:
    bindings = code.flow.reaching(result) if isinstance(result, ast.Name) else []
    return bindings[0].value if len(bindings) == 1 else result


def _is_plain_call(code: Code, call: ast.Call) -> bool:
    given = [each.value if isinstance(each, ast.Starred | ast.keyword) else each for each in call.args + call.keywords]
    is_compiling = isinstance(call.func, ast.Call) and code.external(call.func.func) in JIT
    if not (is_compiling or isinstance(call.func, ast.Name)) or not all(isinstance(each, ast.Name) for each in given):
        return False
    bindings = (binding for each in given if isinstance(each, ast.Name) for binding in code.flow.reaching(each))
    return all(isinstance(each.node, ast.arg) for each in bindings)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Take `functools.wraps` off the wrapper, so that it is compiled, or move its work into the function.",
)
RULE = Rule(
    name="skipped-wrapper",
    summary="a decorator that graph mode leaves out, because its wrapper uses `functools.wraps`",
    explanation="The compiler follows `functools.wraps` to the function inside, and compiles only that. Whatever the "
    "wrapper does to the arguments or the result is lost.",
    symptom="Nothing. The result is that of the bare function.",
    patterns=(PATTERN,),
)
