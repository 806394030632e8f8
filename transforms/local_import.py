"""An import inside graph code moves to the top of the file."""

import ast
import math
from collections.abc import Iterator
from functools import partial

from msfix import catalog
from msfix.analysis.control import position
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.graph.framework import canonical, words
from msfix.graph.names import External
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.imports import Import, clashes, imports_in, is_starred_over, later_stars, leading_imports
from msfix.rule import Pattern, Problem, Rule

# On every platform and in every version. Of MindSpore's other names, the catalog tells which versions have them.
_ALWAYS_THERE = words(
    "collections copy functools itertools logging math operator os random re sys time typing warnings numpy "
    "collections.OrderedDict copy.copy copy.deepcopy functools.partial functools.reduce mindspore mindspore.Parameter "
    "mindspore.Tensor mindspore.common.dtype mindspore.dtype mindspore.nn mindspore.numpy mindspore.ops "
    "mindspore.ops.composite mindspore.ops.functional mindspore.ops.operations"
) | {f"math.{name}" for name in dir(math)}
Statement = ast.Import | ast.ImportFrom


def check(statement: Statement, code: Survey) -> Iterator[Problem]:
    yield Problem(statement, "Graph mode does not support `import`.", partial(fix, statement, code.target))


def fix(statement: Statement, target: Compiler, rewrite: Rewrite) -> None:
    code = rewrite.code
    present = {item for each in leading_imports(code.scope) for item in imports_in(each)}
    for item in imports_in(statement):
        scopes = (scope for scope in code.scope.enclosing() if scope.parent)
        bindings = (binding for scope in scopes for binding in scope.bindings.get(item.bound, ()))
        if any(not isinstance(each.node, ast.alias) for each in bindings) or clashes(code, item):
            raise Refusal(f"`{item.bound}` has another meaning outside this statement")
        if is_starred_over(code, item.bound, code.names.named(item.bound, code.scope)):
            raise Refusal(f"an `import *` further down gives `{item.bound}` another meaning")
        if any(not origin or "*" in origin.bindings for origin in later_stars(code, item.bound)):
            code.assume(f"This assumes that no `import *` further down gives `{item.bound}` another meaning.")
        if not _is_harmless(code, statement, item) or not _exists(item, target):
            code.assume("The import then runs once, when the file loads, where it may be circular or missing.")
        if item not in present:
            rewrite.add(item)
    rewrite.remove(statement)


def _is_harmless(code: Proof, statement: Statement, item: Import) -> bool:
    """Whether every call makes this import, of a package whose names nobody rebinds."""
    exits = code.nodes(ast.Return)
    always_runs = statement in code.scope.body and all(position(each) > position(statement) for each in exits)
    is_outside = all(isinstance(each, External) for each in code.names.named(item.bound, code.scope))
    is_replaced = code.names.replacements(canonical(item.module), item.name) or code.names.project.replacement_by_text(
        item.name
    )
    return always_runs and is_outside and not (item.module and is_replaced)


def _exists(item: Import, target: Compiler) -> bool:
    """A function that nobody calls may import what is not there."""
    name = f"{item.module}.{item.name}" if item.module else item.name
    # MindSpore's copy of NumPy has only what NumPy has.
    api = catalog.find(f"mindspore.{name}" if item.module == "numpy" else name)
    return name in _ALWAYS_THERE or (api is not None and api.lasts_from(target))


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
