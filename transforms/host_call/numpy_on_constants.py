"""`x / math.sqrt(size)` calls an `@ops.constexpr` function instead.

Old compilers give Python the whole expression round such a call, and then insist that all its variables are constants.
"""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis import interpreter
from msfix.analysis.control import within
from msfix.analysis.survey import Survey
from msfix.analysis.values import NUMBERS
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.framework import words
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .exports import is_part_of_limit

_ON_NUMBERS = words("abs exp log log2 log10 sqrt tanh sin cos floor ceil square maximum minimum power")
_HELPER = """
    @mindspore.ops.constexpr
    def $name(*args):
        return $result
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    name = interpreter.host_function(code, call)
    if not name.startswith(("numpy.", "math.")) or is_part_of_limit(code, call) or interpreter.is_on_detour(code, call):
        return
    if not code.once(interpreter.numbers_from_tensors).isdisjoint(within(call, ast.expr)):
        return
    if tensor := next(_tensors_in_script(code, call), None):
        message = f"This version cannot run `{name}` in one expression with the Tensor {code.quote(tensor)}."
        yield Problem(call, message, partial(fix, call, name))


def _tensors_in_script(code: Survey, call: ast.Call) -> Iterator[ast.expr]:
    """The graph's Tensors that the call mentions, as in `x.shape[0]`, or that an operator combines with its result."""
    yield from (name for name in within(call, ast.Name) if _is_graph_tensor(code, name))
    detour = interpreter.detour_of_constant(code, call)
    if any(code.builtin(each) in ("float", "int") for each in detour.values):
        return
    for end in detour.ends(code):
        match code.parent(end):
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                yield from (each for each in (left, right) if each is not end and _is_graph_tensor(code, each))


def _is_graph_tensor(code: Survey, node: ast.expr) -> bool:
    return code.likely(node).is_tensor and interpreter.is_computed(code, node)


def fix(call: ast.Call, name: str, rewrite: Rewrite) -> None:
    package, _, last = name.rpartition(".")
    if call.keywords or not (package == "math" or (package == "numpy" and last in _ON_NUMBERS)):
        raise Refusal("its result may be an array, which no graph can hold")
    for argument in call.args:
        rewrite.code.require(argument, *NUMBERS)
    if package == "numpy":
        rewrite.code.assume("The result is now a Python number, and no longer one of NumPy's.")
    function = rewrite.at(rewrite.code.scope.module).spell(name)
    result = rewrite.expression(
        "$function(*args).item()" if package == "numpy" else "$function(*args)", function=function
    )
    rewrite.replace(call.func, rewrite.copy(rewrite.function(f"const_{last}", _HELPER, result=result)))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Compute the value in `__init__` or in an `@ops.constexpr` function. Or keep the sizes that it needs in "
    "variables, and put `Tensor(...)` round the result.",
    fails=Compiler.V1_9,
    warns=Compiler.V2_0,
    messages=("the inputs should be constant", "Nested execution during JIT"),
)
