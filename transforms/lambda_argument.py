"""A lambda that host code writes inside a larger expression, and graph code calls, becomes a `def`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import names_bound, names_read
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS, Class, Function, last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule

# A default fails in a `def` too; a closure over a factory's parameter compiles.
_FACTORY = """
    def $factory($captured):
        def $name($parameters):
            return $result
        return $name
"""


def check(function: Function, code: Survey) -> Iterator[Problem]:
    node, home = function.node, function.parent
    if not isinstance(node, ast.Lambda) or not home or home in code.graph:
        return
    if not isinstance(home.parent_of(node), ast.Assign | ast.Return | ast.AnnAssign):
        message = "Graph code calls this lambda, and the compiler can read one back only from a plain assignment."
        yield Problem(node, message, partial(fix, node, function), scope=home)


def fix(node: ast.Lambda, function: Function, rewrite: Rewrite) -> None:
    code = rewrite.code
    statement = code.scope.statement_of(node)
    if not statement or isinstance(code.scope, Class):
        raise Refusal("no `def` can stand before it")
    around = (each for each in code.scope.ancestors(node) if isinstance(each, COMPREHENSIONS))
    clause_names = names_bound(clause.target for each in around for clause in each.generators)
    if (names_read(node.body) - function.bindings.keys()) & clause_names:
        raise Refusal("it reads a variable of the comprehension around it")
    if _is_asked_for_its_name(code, function):
        code.assume("Its `__name__` is no longer `<lambda>`.")
    name, gap = rewrite.fresh(*_hints(code, node)), rewrite.blank_lines(1 if code.scope.parent else 2)
    if not (captured := function.defaults):
        if isinstance(code.parent(node), COMPREHENSIONS):
            code.assume("The items are now all one function.")
        rewrite.insert_before(statement, rewrite.as_definition(node, name) + gap)
        rewrite.replace(node, rewrite.copy(name))
        return
    if node.args.vararg or node.args.kwarg or node.args.kwonlyargs:
        raise Refusal("it has both defaults and * or ** parameters")
    code.assume("A parameter with a default can no longer be passed.")
    factory = rewrite.fresh(f"make_{name}")
    names = [each.arg for each in function.positional]
    parameters = [each for each in names if each not in captured]
    definition = rewrite.statements(
        _FACTORY, factory=factory, captured=names[len(parameters) :], name=name, parameters=parameters, result=node.body
    )
    rewrite.insert_before(statement, definition + gap)
    rewrite.replace(node, "$factory($values)", factory=factory, values=node.args.defaults)


def _is_asked_for_its_name(code: Proof, function: Function) -> bool:
    reads = code.names.project.reads("__name__")
    owners = ((node.value, scope) for node, scope in reads if isinstance(node, ast.Attribute))
    return any(function in code.facts.callees.of(owner, scope) for owner, scope in owners)


def _hints(code: Proof, node: ast.Lambda) -> list[str]:
    """A name from the keyword that the lambda is passed as, or from where it is stored."""
    match code.parent(node), code.scope.statement_of(node):
        case ast.keyword(str(word)), _:
            pass
        case ast.Call(ast.Attribute(owner, "append")), _:
            word = last_name(owner).removesuffix("s")
        case _, ast.Assign([ast.Attribute(_, word)]):
            word = word.removesuffix("s")
        case _:
            word = ""
    return [f"{word}_fn", f"{word}_function"] if word and not word.endswith("fn") else ["transform"]


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Define the function with `def`. To fix a loop's value in it, return it from a factory function.",
    messages=("Parse Lambda Function Fail",),
)
RULE = Rule(
    name="lambda-argument",
    summary="a lambda written inside a call or a display, and called by graph code",
    explanation="The compiler finds a lambda by reading its line back, and expects `name = lambda ...` there. A lambda "
    "written inside graph code is fine.",
    symptom="Parse Lambda Function Fail. Node type must be Lambda, but got Call.",
    patterns=(PATTERN,),
)
