"""A comprehension that the compiler cannot take becomes loops."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_bound, names_read
from msfix.analysis.effects import is_pure
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Comprehension
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.legacy.hoisting import hoist, loop_names, result_name
from msfix.rewrite.legacy.outline import Branch, Jump, Part, Repeat, land
from msfix.rewrite.legacy.precedence import Level
from msfix.rule import Problem, Rule

_TAKE_ALL = ("sum", "list", "tuple", "min", "max", "sorted")


def check(code: Code) -> Iterator[Problem]:
    nodes: list[Comprehension] = [*code.nodes(ast.ListComp), *code.nodes(ast.DictComp), *code.nodes(ast.GeneratorExp)]
    for node in nodes:
        user = code.parent(node)
        if (
            isinstance(user, ast.Call)
            and (builtin := code.builtin(user)) in ("any", "all")
            and not isinstance(node, ast.DictComp)
        ):
            # New versions hand the call to the Python interpreter, which does not see the module's names there.
            outer = names_read(node) - names_bound(node) - (code.scope.bindings.keys() - {code.function.receiver})
            fails = (
                Compiler.ALL
                if any(map(code.scope.lookup, outer)) or len(node.generators) > 1
                else Compiler.NO_INTERPRETER
            )
            message = f"Graph mode rejects `{builtin}` over this comprehension, or silently gets it wrong."
            yield Problem(node, message, partial(search, node, user, builtin == "any"), fails=fails)
        elif len(node.generators) > 1:
            yield Problem(node, "Graph mode supports only one `for` in a comprehension.", partial(build, node))
        elif isinstance(node, ast.DictComp):
            yield Problem(
                node, "This version does not support a dict comprehension.", partial(build, node), fails=Compiler.OLD
            )


def build(node: Comprehension, rewrite: Rewrite) -> None:
    code = rewrite.code
    if isinstance(node, ast.GeneratorExp) and code.builtin(code.parent(node)) not in _TAKE_ALL:
        raise Refusal("its values are taken one by one")
    changes = loop_names(rewrite, node)
    if isinstance(node, ast.DictComp):
        if not is_pure(code, node.key):
            raise Refusal("its key has a side effect")
        name = result_name(rewrite, node, "mapping")
        start, add = "{}", f"{name}[{rewrite.text(node.key, changes)}] = {rewrite.text(node.value, changes)}"
    else:
        name = result_name(rewrite, node, "items")
        start, add = "[]", f"{name}.append({rewrite.text(node.elt, changes)})"
    result = f"({name})" if _shares_parentheses(rewrite, node) else name
    hoist(rewrite, node, [f"{name} = {start}", *_loops(rewrite, node, changes, [add])], result)


def search(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, call: ast.Call, is_any: bool, rewrite: Rewrite) -> None:
    if not isinstance(node, ast.GeneratorExp) and not is_pure(rewrite.code, node):
        raise Refusal("a loop would stop early and skip side effects")
    changes = loop_names(rewrite, node)
    name = result_name(rewrite, call, *(("found", "any_holds") if is_any else ("all_hold",)))
    test = rewrite.text(node.elt, changes) if is_any else rewrite.negation(node.elt, changes)
    loops = _loops(rewrite, node, changes, [Branch(test, [f"{name} = {is_any}", Jump("decided")])])
    hoist(rewrite, call, [f"{name} = {not is_any}", *land(loops, "decided", lambda: rewrite.fresh("decided"))], name)


def _shares_parentheses(rewrite: Rewrite, node: Comprehension) -> bool:
    """Whether this is `f(a for a in b)`, where the generator's parentheses are the call's too."""
    return rewrite.source.span(node)[1] == rewrite.source.span(rewrite.code.parent(node))[1] and isinstance(
        rewrite.code.parent(node), ast.Call
    )


def _loops(rewrite: Rewrite, node: Comprehension, changes: dict[ast.AST, str], body: list[Part]) -> list[Part]:
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = [Branch(rewrite.text(test, changes), body)]
        body = [
            Repeat(
                f"for {rewrite.text(clause.target, changes, Level.TUPLE)} in {rewrite.text(clause.iter, changes)}", body
            )
        ]
    return body


RULE = Rule(
    name="comprehension",
    summary="a comprehension or generator expression that does not compile",
    explanation="No version takes two `for` clauses, old versions have no dict comprehension, and `any` or `all` over "
    "a comprehension fails or is silently wrong. A list comprehension with one clause is fine, and so is `sum` over "
    "one.",
    advice="Write the loops out, and append to a list.",
    symptom="The 'generators' supports 1 'comprehension' in ListComp/GeneratorExp, but got 2 comprehensions.",
    messages=(
        "supports 1 'comprehension'",
        "Unsupported expression 'DictComp'",
        r"script '.*\b(any|all)\(",
        "NameError: name",
    ),
    check=check,
    order=15,
    one_at_a_time=True,
)
