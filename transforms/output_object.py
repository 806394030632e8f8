"""A dataclass, a named tuple or another Python object that graph code fills with Tensors."""

import ast
from collections.abc import Iterator

from msfix.analysis import interpreter
from msfix.analysis.certainty import outcomes_before
from msfix.analysis.guards import implied
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.graph.calls import passed_values
from msfix.graph.framework import COMPILED_CLASSES
from msfix.graph.referents import External, Referent, made_by
from msfix.graph.scopes import Class
from msfix.rule import Pattern, Problem, Rule


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    given = passed_values(call)
    if not given or not _builds_object(code, call.func):
        return
    computed = [each for each in given if interpreter.is_computed(code, each)]
    if not computed or isinstance(code.scope.statement_of(call), ast.Raise):
        return
    message = (
        f"Python builds {code.quote(call.func)}, which fails, or silently zeroes the gradient of all that it holds."
    )
    yield Problem(
        call,
        message,
        advice=_way_round(code, call),
        fails=PATTERN.fails,
        warns=Compiler.ALL if interpreter.loses_gradient(code, call) else Compiler(0),
        certain=not isinstance(call.func, ast.Call) and any(code.likely(each).is_tensor for each in computed),
    )


def _builds_object(code: Survey, function: ast.expr) -> bool:
    match function:
        case ast.Call(ast.Name("type"), [model]):
            return bool(code.builtin(function)) and not code.likely(model).is_number
        case ast.Attribute(cls, "_make"):
            return _builds_object(code, cls)
    return _may_be_class(code, function) and all(_is_holder(code, each) for each in code.resolve(function))


def _may_be_class(code: Survey, function: ast.expr) -> bool:
    """A quick look that spares resolving the calls of layers and of Tensor methods."""
    while isinstance(function, ast.Attribute):
        function = function.value
    return isinstance(function, ast.Name) and function.id not in code.scope.bindings


def _is_holder(code: Survey, maker: Referent) -> bool:
    if isinstance(maker, Class):
        is_mindspores = any(base.startswith("mindspore.") for base in code.names.framework_bases(maker))
        is_compiled = not COMPILED_CLASSES.isdisjoint(code.names.decorators(maker))
        return not (is_mindspores or is_compiled or code.names.is_cell(maker))
    if isinstance(maker, External):
        return maker.name in interpreter.HOLDERS
    return made_by(maker) in ("collections.namedtuple", "typing.NamedTuple")


def _way_round(code: Survey, call: ast.Call) -> str:
    """Advice that names the flag under which the function returns something else, if it has one."""
    tests = (each for condition, outcome in outcomes_before(code.scope, call) for each in implied(condition, outcome))
    flags = ((test, outcome) for test, outcome in tests if isinstance(test, ast.Name | ast.Attribute))
    flag, outcome = next(flags, (None, True))
    if not flag or not isinstance(code.scope.statement_of(call), ast.Return):
        return ""
    return f"Run the network with `{code.source.segment(flag)}={not outcome}`, which leads past this object."


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Use a tuple or a plain dict. If callers need the object, build it from that outside the network.",
    fails=Compiler.NO_INTERPRETER,
    warns=Compiler.ALL,
    messages=("Can not call class", "it can't be a operator", "When handling script '__call_func_str__"),
)
RULE = Rule(
    name="output-object",
    summary="a dataclass, named tuple or other Python object that holds the graph's Tensors",
    explanation="A graph holds Tensors in tuples, lists and plain dicts. Old versions and the strict level reject any "
    "other object. Newer ones build it in the Python interpreter: the forward pass is right, and every weight behind "
    "it gets a zero gradient.",
    symptom="Nothing at the default syntax level. The loss is right, and the gradient is zero.",
    patterns=(PATTERN,),
)
