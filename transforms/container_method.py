"""`pop` and `update`, which the compiler rejects or gets wrong."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import shared_at
from msfix.analysis.code import Code
from msfix.analysis.effects import is_pure
from msfix.analysis.values import Kind
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, result_name
from msfix.rewrite.legacy.outline import Part
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    for call in code.nodes(ast.Call):
        match call.func:
            case ast.Attribute(ast.Name() as owner, "pop"):
                user = code.parent(call)
                is_statement = isinstance(user, ast.Expr) or (
                    isinstance(user, ast.Assign) and isinstance(user.targets[0], ast.Name)
                )
                if code.values(owner).are(Kind.DICT):
                    yield Problem(call, "Graph mode does not support `dict.pop`.", partial(pop, call, owner))
                elif not is_statement:
                    yield Problem(
                        call, "Inside an expression, `pop` gives a pair in graph mode.", partial(pop, call, owner)
                    )
                elif isinstance(user, ast.Expr):
                    yield Problem(
                        call, "On 1.9 this `pop` silently does nothing.", partial(pop, call, owner), fails=Compiler.V1_9
                    )
            case ast.Attribute(ast.Name() as owner, "update") if code.values(owner).are(Kind.DICT):
                yield Problem(
                    call, "1.9 does not support `dict.update`.", partial(update, call, owner), fails=Compiler.V1_9
                )


def pop(call: ast.Call, owner: ast.Name, rewrite: Rewrite) -> None:
    """Read the item and delete it. The rule for `del` then builds the container without it."""
    code = rewrite.code
    if len(call.args) > 1 or not is_pure(code, *call.args):
        raise Refusal("it has a default or a side effect")
    if (
        shared_at(code, owner)
        or any(code.tensor_tests_around(call))
        or not (code.values(owner).are(Kind.DICT) or code.values(owner).are(Kind.SEQUENCE))
    ):
        raise Refusal(f"other code may hold `{owner.id}`, or a Tensor decides its length")
    item = f"{owner.id}[{rewrite.text(call.args[0]) if call.args else -1}]"
    name = result_name(rewrite, call, "popped")
    parts: list[Part] = [] if isinstance(code.parent(call), ast.Expr) else [f"{name} = {item}"]
    hoist(rewrite, call, [*parts, f"del {item}"], name, pure=False, rebinds={owner.id})


def update(call: ast.Call, owner: ast.Name, rewrite: Rewrite) -> None:
    code, statement = rewrite.code, rewrite.code.parent(call)
    if (
        not isinstance(statement, ast.Expr)
        or call.keywords
        or len(call.args) != 1
        or not code.values(call.args[0]).are(Kind.DICT)
    ):
        raise Refusal("it is not given exactly one dict")
    key, value = rewrite.fresh("key"), rewrite.fresh("value")
    loop = rewrite.suite(f"for {key}, {value} in {rewrite.atom(call.args[0])}.items():", f"{owner.id}[{key}] = {value}")
    rewrite.replace(statement, loop)


RULE = Rule(
    name="container-method",
    summary="`pop` or `update` on a list or dict",
    explanation="The compiler models lists and dicts as values. It has no `dict.pop`, gives a pair for `list.pop` "
    "inside an expression, and on 1.9 ignores a `pop` whose result is dropped and has no `dict.update`.",
    advice="Read the item by its index or key, and build a new container without it.",
    symptom="object has no attribute: pop",
    messages=("attribute:? '?(pop|update)", r"\.pop\(", r"does not support the type \[Tuple\[List"),
    check=check,
    order=40,
    one_at_a_time=True,
)
