"""A lambda that host code writes inside a larger expression, and graph code calls, becomes a `def`."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import names_bound, names_read
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS, Class, last_name
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rule import Problem, Rule


def check(code: Code) -> Iterator[Problem]:
    node, home = code.scope.node, code.scope.parent
    if not isinstance(node, ast.Lambda) or not home or home in code.graph:
        return
    if not isinstance(home.parent_of(node), ast.Assign | ast.Return | ast.AnnAssign):
        message = "Graph code calls this lambda, and the compiler can read one back only from a plain assignment."
        unsafe = "a parameter with a default can no longer be passed." if node.args.defaults else ""
        yield Problem(node, message, partial(fix, node), unsafe, scope=home)


def fix(node: ast.Lambda, rewrite: Rewrite) -> None:
    code = rewrite.code
    statement = code.scope.statement_of(node)
    if not statement or isinstance(code.scope, Class) or code.is_elif(statement):
        raise Refusal("no `def` can stand before it")
    inner = rewrite.at(code.scope.child(node))
    captured = {name: rewrite.text(value) for name, value in inner.code.function.defaults.items()}
    clauses = [
        clause for each in code.scope.ancestors(node) if isinstance(each, COMPREHENSIONS) for clause in each.generators
    ]
    if (names_read(node.body) - inner.code.scope.bindings.keys()) & names_bound(clause.target for clause in clauses):
        raise Refusal("it reads a variable of the comprehension around it")
    if captured and (node.args.vararg or node.args.kwarg or node.args.kwonlyargs):
        raise Refusal("it has both defaults and * or ** parameters")
    name = rewrite.fresh(*_hints(code, node))
    parameters = (
        ", ".join(each.arg for each in inner.code.function.positional if each.arg not in captured)
        if captured
        else ast.unparse(node.args)
    )
    definition = rewrite.suite(f"def {name}({parameters}):", f"return {inner.text(node.body)}")
    if captured:
        # A default fails in a `def` too; a closure over a factory's parameter compiles.
        factory = rewrite.fresh(f"make_{name}")
        definition = rewrite.suite(f"def {factory}({', '.join(captured)}):", definition, f"return {name}")
        name = f"{factory}({', '.join(captured.values())})"
    rewrite.insert_before(statement, definition + "\n" * (1 if code.scope.parent else 2))
    rewrite.replace(node, name)


def _hints(code: Code, node: ast.Lambda) -> list[str]:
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


RULE = Rule(
    name="lambda-argument",
    summary="a lambda written inside a call or a display, and called by graph code",
    explanation="The compiler finds a lambda by reading its line back, and expects `name = lambda ...` there. A lambda "
    "written inside graph code is fine.",
    advice="Define the function with `def`. To fix a loop's value in it, return it from a factory function.",
    symptom="Parse Lambda Function Fail. Node type must be Lambda, but got Call.",
    messages=("Parse Lambda Function Fail",),
    check=check,
)
