"""An import inside graph code moves to the top of the file."""

import ast
import sys
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import position
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.names import External
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.imports import Import, clashes, imports_in, leading_imports
from msfix.rule import Pattern, Problem, Rule

_ALWAYS_THERE = {*sys.stdlib_module_names, "mindspore", "numpy"}
Statement = ast.Import | ast.ImportFrom


def check(statement: Statement, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "Graph mode does not support `import`.", partial(fix, statement))


def fix(statement: Statement, rewrite: Rewrite) -> None:
    code = rewrite.code
    present = {item for each in leading_imports(code.scope) for item in imports_in(each)}
    for item in imports_in(statement):
        scopes = (scope for scope in code.scope.enclosing() if scope.parent)
        bindings = (binding for scope in scopes for binding in scope.bindings.get(item.bound, ()))
        if any(not isinstance(each.node, ast.alias) for each in bindings) or clashes(code, item):
            raise Refusal(f"`{item.bound}` has another meaning outside this statement")
        if not _is_harmless(code, statement, item):
            code.assume("The import then runs once, when the file loads, where it may be circular or missing.")
        if item not in present:
            rewrite.add(item)
    rewrite.remove(statement)


def _is_harmless(code: Proof, statement: Statement, item: Import) -> bool:
    """Whether every call makes this import, of a package that is there and whose names nobody rebinds."""
    exits = code.nodes(ast.Return)
    always_runs = statement in code.scope.body and all(position(each) > position(statement) for each in exits)
    is_outside = all(isinstance(each, External) for each in code.names.named(item.bound, code.scope))
    return always_runs and is_outside and (item.module or item.name).partition(".")[0] in _ALWAYS_THERE


PATTERN = Pattern(
    triggers=(ast.Import, ast.ImportFrom),
    check=check,
    advice="Move the import to the top of the file, under a name that is free there.",
    messages=("Unsupported statement 'Import(From)?'",),
)
RULE = Rule(
    name="local-import",
    summary="`import` inside graph code",
    explanation="The compiler has no `import` statement. It does resolve names that the module has imported.",
    symptom="Unsupported statement 'ImportFrom'.",
    patterns=(PATTERN,),
    order=10,
)
