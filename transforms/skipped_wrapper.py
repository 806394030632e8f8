"""A decorator that changes the arguments or the result, and which `functools.wraps` hides from the compiler."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from msfix.analysis.code import Code
from msfix.analysis.survey import Survey
from msfix.graph.framework import JIT, TRANSFORMS
from msfix.graph.scopes import Function
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    compilation = code.graph.compilation
    # Those above `jit` run on the host.
    named = zip(function.decorators[::-1], code.names.decorators(function)[::-1], strict=True)
    for decorator, _ in takewhile(lambda each: each[1] not in TRANSFORMS, named):
        for wrapper in compilation.wrappers(decorator, function.parent or function):
            if compilation.is_skipped(wrapper) and not _only_passes_on(code.at(wrapper)):
                message = f"Graph mode silently leaves out {code.quote(decorator)}, and calls `{function.name}` itself."
                yield Problem(decorator, message, certain=False)


def _only_passes_on(code: Code) -> bool:
    """Whether a wrapper gives the result of one call with its own arguments, as one that logs or times does."""
    results = [_value(code, each.value) for each in code.nodes(ast.Return) if each.value]
    return all(isinstance(each, ast.Call) and _is_plain_call(code, each) for each in results)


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
