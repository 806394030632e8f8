"""What a fix adds at the top of a file: imports, and functions."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..analysis.code import Code
from ..analysis.control import within, without_docstring
from ..graph.referents import External, Referent
from ..graph.scopes import DEFINITIONS, Module, Scope, first_line
from ..sources.text import Edit
from . import lines

ImportStatement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`from module import name as alias`, or `import name as alias` where there is no module."""

    module: str
    name: str
    alias: str = ""

    @property
    def clause(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name

    @property
    def bound(self) -> str:
        """The name that the import binds."""
        return self.alias or self.name.partition(".")[0]

    @property
    def meaning(self) -> str:
        """What that name stands for."""
        return f"{self.module}.{self.name}" if self.module else self.name if self.alias else self.bound


class Helper(NamedTuple):
    """A function to define at the top level."""

    text: str


Requirement = Import | Helper


def imports_in(statement: ImportStatement) -> list[Import]:
    origin = "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""
    return [Import(origin, alias.name, alias.asname or "") for alias in statement.names]


def leading_imports(scope: Scope) -> list[ImportStatement]:
    """The unconditional imports that have run before a scope can. For a module, those before any definition."""
    module = scope.module
    starts = [scope.node] if scope.parent else module.definitions
    limit = vars(starts[0])["lineno"] if starts else len(module.source.lines)
    return [each for each in module.body if isinstance(each, ImportStatement) and each.lineno < limit]


def clashes(code: Code, item: Import) -> bool:
    """Whether a name that the top of the file would import has another meaning where it would then be seen."""
    return _clashes_inside(code.scope.module, item) or _clashes_in_importer(code, item)


def _clashes_in_importer(code: Code, item: Import) -> bool:
    """`from module import *` hands the new name on, over one that the importer has."""
    names, module = code.names, code.scope.module
    exports = module.bindings.get("__all__", [])
    if item.bound in module.bindings or (exports and all(isinstance(e.value, ast.List | ast.Tuple) for e in exports)):
        return False
    for importer in names.project.importers(item.bound):
        meanings = names.named(item.bound, importer) if module in names.star_imported(importer) else []
        if any(each != External(item.meaning) for each in meanings):
            return True
    return False


def _clashes_inside(module: Module, item: Import) -> bool:
    name = item.bound
    if hasattr(builtins, name) or any(not isinstance(each.node, ast.alias) for each in module.bindings.get(name, ())):
        return True
    if name not in module.source.text:
        return False
    nodes = within(module.node, ast.AST)
    imported = [each for node in nodes if isinstance(node, ImportStatement) for each in imports_in(node)]
    if any(each.bound == name and each.meaning != item.meaning for each in imported):
        return True
    if any(isinstance(node, ast.Global) and name in node.names for node in nodes):
        return True
    reads = (node for node in nodes if isinstance(node, ast.Name) and node.id == name)
    has_star = any(each.name == "*" for each in imported)
    return has_star and any(not module.scope_at(read.lineno).lookup(name) for read in reads)


def later_stars(code: Code, name: str) -> list[Module | None]:
    """What `import *` reads after the top of the file has imported a name, or would have. None lies outside."""
    module = code.scope.module
    leading = leading_imports(module)
    own = [each for each in leading if any(item.bound == name for item in imports_in(each))]
    line = max((each.lineno for each in own or leading), default=0)
    stars = (each.statement for each in module.bindings.get("*", ()))
    later = (each for each in stars if isinstance(each, ast.ImportFrom) and each.lineno > line)
    return [code.names.project.imported(module, each.module or "", each.level) for each in later]


def is_starred_over(code: Code, name: str, meanings: list[Referent]) -> bool:
    """Whether a later `import *` is seen to give an imported name another meaning."""
    origins = filter(None, later_stars(code, name))
    return any(each not in meanings for origin in origins for each in code.names.attribute(origin, name))


def joinable(module: Module, origin: str) -> ast.ImportFrom | None:
    """The leading `from origin import` that can take another name, which no later `import *` could replace."""
    found = None
    for statement in leading_imports(module):
        first = imports_in(statement)[0]
        if first.name == "*":
            found = None
        elif isinstance(statement, ast.ImportFrom) and first.module == origin:
            found = found or statement
    return found


def requirement_edits(module: Module, wanted: Iterable[Requirement]) -> Iterator[Edit]:
    """Add what some fixes need, each thing once. Helpers go above the first definition and its comments."""
    source, wanted = module.source, set(wanted)
    yield from _import_edits(module, sorted(each for each in wanted if isinstance(each, Import)))
    for helper in sorted(each for each in wanted if isinstance(each, Helper)):
        line = first_line(next(each for each in module.body if within(each, *DEFINITIONS, ast.Lambda)))
        while line > 3 and source.line(line - 1).startswith("#"):
            line -= 1
        yield Edit(source.line_start(line), source.line_start(line), helper.text + "\n\n\n")


def _import_edits(module: Module, wanted: list[Import]) -> Iterator[Edit]:
    """Add imports: to an import from the same module where there is one, or else on lines of their own."""
    source, new = module.source, []
    for item in wanted:
        if statement := joinable(module, item.module):
            later = next((alias for alias in statement.names if alias.name > item.name), None)
            offset = source.span(later)[0] if later else source.span(statement.names[-1])[1]
            yield Edit(offset, offset, f"{item.clause}, " if later else f", {item.clause}")
        else:
            new.append(f"from {item.module} import {item.clause}" if item.module else f"import {item.clause}")
    if new:
        yield _new_lines(module, "\n".join(new), all(not item.module for item in wanted))


def _new_lines(module: Module, text: str, are_plain: bool) -> Edit:
    """`import a` goes before the file's first import of MindSpore, and `from a import b` after its last import."""
    source, leading = module.source, leading_imports(module)
    if not leading:
        offset = source.line_start(first_line(without_docstring(module.body)[0]))
        return Edit(offset, offset, text + "\n\n\n")
    own = [each for each in leading if imports_in(each)[0].meaning.partition(".")[0] == "mindspore"]
    has_star = any(each.names[0].name == "*" for each in leading)
    if own and are_plain and not has_star and lines.starts_line(source, own[0]):
        offset = source.line_start(own[0].lineno)
        return Edit(offset, offset, text + "\n")
    offset = source.line_end(leading[-1].end_lineno or 0)
    return Edit(offset, offset, "\n" + text)
