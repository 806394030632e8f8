"""How a file writes an outside name, and the import that it needs where it has no way yet."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..analysis.code import Code
from ..analysis.control import within, without_docstring
from ..errors import Refusal
from ..graph import framework
from ..graph.names import External
from ..graph.scopes import DEFINITIONS, Module, first_line
from ..sources.text import Edit


class Import(NamedTuple):
    """`from module import name as alias`, or `import name as alias` where there is no module."""

    module: str
    name: str
    alias: str = ""

    @property
    def clause(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name


class Helper(NamedTuple):
    """A function to define at the top level."""

    text: str


Requirement = Import | Helper


def spell(code: Code, path: str) -> tuple[str, Import | None]:
    """The shortest way to write a dotted name in this code."""
    module = code.scope.module
    known = sorted(_spellings(code, path), key=lambda spelling: spelling.count("."))
    package, _, name = path.partition(".")
    head = name.partition(".")[0]
    # A file that says `from mindspore import nn` would import `ops` that way too, and not write `ms.ops`.
    joins_import = head in framework.SNIPPET_NAMES and not code.scope.lookup(head) and _import_from(module, package)
    if known and not (joins_import and known[0].endswith(f".{name}")):
        return known[0], None
    if (
        package == "mindspore"
        and not module.imports
        and not code.scope.lookup(head if head in framework.SNIPPET_NAMES else package)
    ):
        return (name if head in framework.SNIPPET_NAMES else path), None
    if package == "mindspore" and head in framework.SNIPPET_NAMES:
        choices = [Import(package, head), Import(package, head, f"ms_{head}")]
        name = name[len(head) :]
    else:
        short = {"mindspore": "ms", "numpy": "np"}.get(package, "")
        choices = [Import("", package, short), Import("", package), Import("", package, f"{package}_module")]
        name = path[len(package) :]
    for choice in choices:
        bound = choice.alias or choice.name
        if not code.scope.lookup(bound):
            return bound + name, choice
    raise Refusal(f"the names under which {package} could be imported are taken")


def _spellings(code: Code, path: str) -> Iterator[str]:
    module, last = code.scope.module, path.rpartition(".")[2]
    homes = (
        {f"mindspore.ops.{'operations' if last[:1].isupper() else 'functional'}"}
        if path.startswith("mindspore.ops.")
        else set()
    )
    homes |= {"mindspore.dtype", "mindspore.common.dtype"} if last in framework.DTYPES else set()
    for statement in module.imports:
        for alias in statement.names if statement in module.body else ():
            name = alias.asname or alias.name.partition(".")[0]
            if code.scope.lookup(name) is not module.bindings[name]:
                continue
            match list(dict.fromkeys(code.names.named(name, module))):
                case [External(origin) as found]:
                    if found.name == path:
                        yield name
                    elif path.startswith(origin + "."):
                        yield name + path[len(origin) :]
                    elif origin in homes:
                        yield f"{name}.{last}"


def requirement_edits(module: Module, wanted: Iterable[Requirement]) -> Iterator[Edit]:
    """Add what some fixes need, each thing once. Helpers go above the first definition and its comments."""
    wanted = set(wanted)
    yield from _import_edits(module, (each for each in wanted if isinstance(each, Import)))
    for helper in sorted(each for each in wanted if isinstance(each, Helper)):
        line = first_line(next(each for each in module.body if within(each, *DEFINITIONS)))
        while line > 3 and module.source.lines[line - 2].startswith("#"):
            line -= 1
        yield Edit(module.source.line_start(line), module.source.line_start(line), helper.text + "\n\n\n")


def _import_edits(module: Module, wanted: Iterable[Import]) -> Iterator[Edit]:
    """Add imports: to an import from the same module where there is one, or else after the leading imports."""
    source = module.source
    lines = []
    for item in sorted(set(wanted)):
        if statement := _import_from(module, item.module):
            later = next((alias for alias in statement.names if alias.name > item.name), None)
            offset = source.span(later)[0] if later else source.span(statement.names[-1])[1]
            yield Edit(offset, offset, f"{item.clause}, " if later else f", {item.clause}")
        else:
            lines.append(f"from {item.module} import {item.clause}" if item.module else f"import {item.clause}")
    if lines and (leading := _leading(module)):
        own = [each for each in leading if "mindspore" in source.segment(each)]
        if own and own[0].col_offset == 0 and all(line.startswith("import ") for line in lines):
            offset = source.line_start(own[0].lineno)
            yield Edit(offset, offset, "\n".join(lines) + "\n")
        else:
            offset = source.line_end(leading[-1].end_lineno or 0)
            yield Edit(offset, offset, "\n" + "\n".join(lines))
    elif lines:
        offset = source.line_start(first_line(without_docstring(module.body)[0]))
        yield Edit(offset, offset, "\n".join(lines) + "\n\n\n")


def _import_from(module: Module, origin: str) -> ast.ImportFrom | None:
    found = (each for each in _leading(module) if isinstance(each, ast.ImportFrom) and each.names[0].name != "*")
    return next((each for each in found if "." * each.level + (each.module or "") == origin), None)


def _leading(module: Module) -> list[ast.stmt]:
    """The imports at the top level that come before the first definition."""
    limit = module.definitions[0].lineno if module.definitions else len(module.source.lines)
    return [each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom) and each.lineno < limit]
