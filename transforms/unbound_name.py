"""A name that some path leaves unbound is given a value first."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.analysis.control import conditions_around, loops_around, position, simple_tests
from msfix.analysis.loops import ending_tensor
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.scopes import Binding, Function
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Hole
from msfix.rewrite.seeds import zeros_for
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    for name, [first, *_] in function.bindings.items():
        is_bound_outright = first.statement in function.body and not isinstance(first.statement, ast.For)
        if not is_bound_outright and not isinstance(first.node, ast.arg):
            reads = code.flow.reads.get(name, ())
            if uses := [use for use in reads if code.flow.may_be_unbound(use) and code.flow.reaching(use)]:
                yield _problem(code, name, uses)


def _problem(code: Code, name: str, uses: list[ast.Name]) -> Problem:
    use = min(uses, key=position)
    bindings = code.flow.reaching(use)
    # `a += b` needs a value already, so where it stands decides nothing.
    firsts = [each for each in bindings if not isinstance(each.statement, ast.AugAssign)] or bindings
    tests = [test for each in firsts for test in _tests_apart(code, each, use)]
    branches = [test for test in tests if not isinstance(code.parent(test), ast.While)]
    if tensor_test := next(filter(code.is_tensor_test, branches), None):
        message = f"`{name}` is bound only where {code.quote(tensor_test)} lets it be.{code.assumption(tensor_test)}"
        advice = "Give it a Tensor of the same shape and dtype on every path; None does not join with a Tensor."
        if code.likely(tensor_test).assumed:
            return Problem(use, message, partial(_fix_for_flag, tensor_test, name, uses), advice, certain=False)
        return Problem(use, message, advice=advice)
    if _is_first_bound_in_loop(code, bindings[0], use):
        line = position(bindings[0].node)[0]
        message = f"`{name}` is first bound in a loop (line {line}), and read after it or in a later round."
        return Problem(use, message, partial(fix, name, uses))
    simple = (each for test in tests for each in simple_tests(test))
    fails = Compiler.OLD if all(_is_settled_early(code, each) for each in simple) else Compiler.ALL
    return Problem(use, f"`{name}` is not bound on every path that leads here.", partial(fix, name, uses), fails=fails)


def _is_settled_early(code: Code, test: ast.expr) -> bool:
    """Whether 2.7 and later decide a test while they parse, and so never look at the other branch."""
    match test:
        case ast.Compare(left, [op], [right]):
            is_simple = isinstance(right, ast.Constant | ast.Attribute) and not isinstance(op, ast.In | ast.NotIn)
            return is_simple and _is_settled_early(code, left)
        case ast.Attribute(owner):
            return bool(code.own_attribute(test)) or _is_settled_early(code, owner)
    return False


def _tests_apart(code: Code, binding: Binding, use: ast.Name) -> list[ast.expr]:
    """The tests that a binding stands under and a use does not."""
    around = [binding.node, *code.scope.ancestors(binding.node)]
    blocks = [code.scope.block_of(each) for each in around[:-1] if isinstance(each, ast.stmt)]
    shared = next(block for block in blocks if any(code.scope.contains(each, use) for each in block))
    inner = next(each for each in shared if each in around)
    tests = conditions_around(code.scope, binding.node)
    return [test for test in tests if code.scope.contains(inner, test) or position(use) < position(binding.node)]


def _is_first_bound_in_loop(code: Code, binding: Binding, use: ast.Name) -> bool:
    loops = loops_around(code.scope, binding.node)
    if isinstance(binding.statement, ast.For):
        loops.append(binding.statement)
    is_later_round = all(
        position(each.node) > position(use) or each.statement is code.scope.statement_of(use)
        for each in code.flow.reaching(use)
    )
    return any(not code.scope.contains(loop, use) for loop in loops) or is_later_round


def _fix_for_flag(test: ast.expr, name: str, uses: list[ast.Name], rewrite: Rewrite) -> None:
    rewrite.code.assume(f"This assumes that {rewrite.code.quote(test)} is known when the graph is compiled.")
    fix(name, uses, rewrite)


def fix(name: str, uses: list[ast.Name], rewrite: Rewrite) -> None:
    code = rewrite.code
    bindings = list(dict.fromkeys(binding for use in uses for binding in code.flow.reaching(use)))
    statement = _place_before(code, [*(binding.node for binding in bindings), *uses])
    code.require_unprobed(name)
    if code.flow.before(statement, name) or code.facts.rebindings(code.scope, name):
        raise Refusal("an earlier value may still be needed")
    rewrite.insert_before(statement, rewrite.assignment([name], _first_value(rewrite, bindings, statement)))


def _first_value(rewrite: Rewrite, bindings: list[Binding], statement: ast.stmt) -> Hole:
    """Working code never reads it. But None does not join with the value of a loop that a Tensor ends."""
    code = rewrite.code
    loops = (loop for binding in bindings for loop in loops_around(code.scope, binding.node))
    if not any(ending_tensor(code, loop) for loop in loops):
        return None
    return 0 if code.likely_held(bindings).is_number else zeros_for(rewrite, bindings, statement)


def _place_before(code: Code, nodes: list[ast.AST]) -> ast.stmt:
    """The innermost statement, outside all loops, that every path to these nodes passes."""
    first = min(nodes, key=position)
    around = (each for each in (first, *code.scope.ancestors(first)) if isinstance(each, ast.stmt))
    for statement in around:
        block = code.scope.block_of(statement)
        covers = all(any(code.scope.contains(each, node) for each in block) for node in nodes)
        if covers and not code.is_elif(statement) and not loops_around(code.scope, statement):
            break
    return statement


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Bind the name before the loop or the condition.",
    messages=(
        r"local variable '(?P<name>\w+)' (is not defined|defined in the)",
        r"The name '(?P<name>\w+)' is not defined",
        "referenced before assignment",
    ),
)
RULE = Rule(
    name="unbound-name",
    summary="a name that is not bound on every path",
    explanation="The compiler wants a name bound on every path to its use, even on paths that never run: before a "
    "loop, and in the missing `else` of a chain. Where the conditions are known at compile time, None serves as that "
    "value.",
    symptom="The local variable 'y' is not defined in false branch, but defined in true branch.",
    patterns=(PATTERN,),
    order=80,
)
