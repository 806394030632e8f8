"""An import inside graph code moves to the top of the file."""

import ast
import builtins
import sys
from collections.abc import Iterator
from functools import partial

from msfix.analysis.code import Code
from msfix.errors import Refusal
from msfix.rewrite.legacy.editor import Rewrite
from msfix.rewrite.spelling import Import
from msfix.rule import Problem, Rule

_ALWAYS_THERE = {*sys.stdlib_module_names, "mindspore", "numpy"}


def check(code: Code) -> Iterator[Problem]:
    statements: list[ast.Import | ast.ImportFrom] = [*code.nodes(ast.Import), *code.nodes(ast.ImportFrom)]
    for statement in statements:
        packages = {(item.module or item.name).partition(".")[0] for item in _imports(statement)}
        is_harmless = packages <= _ALWAYS_THERE and statement in code.scope.body
        unsafe = "" if is_harmless else "the import then runs when the file loads, where it may be circular or missing."
        yield Problem(statement, "Graph mode does not support `import`.", partial(fix, statement), unsafe)


def _imports(statement: ast.Import | ast.ImportFrom) -> list[Import]:
    origin = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
    return [Import(origin, alias.name, alias.asname or "") for alias in statement.names]


def fix(statement: ast.Import | ast.ImportFrom, rewrite: Rewrite) -> None:
    code = rewrite.code
    for item in _imports(statement):
        name = item.alias or item.name.partition(".")[0]
        meanings = set(code.names.named(name, code.scope))
        outer = code.scope.parent.lookup(name) if code.scope.parent else []
        if len(meanings) > 1 or hasattr(builtins, name) or (outer and set(code.names.bound(outer)) != meanings):
            raise Refusal(f"`{name}` has another meaning outside this statement")
        if not outer or (not item.module and "." in item.name and not item.alias):
            rewrite.require(item)
    rewrite.remove(statement)


RULE = Rule(
    name="local-import",
    summary="`import` inside graph code",
    explanation="The compiler has no `import` statement. It does resolve names that the module has imported.",
    advice="Move the import to the top of the file, under a name that is free there.",
    symptom="Unsupported statement 'ImportFrom'.",
    messages=("Unsupported statement 'Import(From)?'",),
    check=check,
    order=10,
)
