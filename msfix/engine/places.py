"""Where a finding is shown: its span, the lines on which a comment silences it, and the chain that leads to it."""

import ast
from collections.abc import Iterator
from itertools import islice

from ..graph.reach import GraphCode
from ..graph.scopes import Function, Scope, blocks
from .findings import Link

MAX_CHAIN = 8


def reported_span(scope: Scope, node: ast.AST) -> tuple[int, int]:
    """A compound statement is reported on its first line alone."""
    source = scope.module.source
    start, end = source.span(node)
    return start, min(end, source.line_end(vars(node)["lineno"])) if blocks(node) else end


def own_lines(scope: Scope, node: ast.AST) -> range:
    return _header_lines(scope.statement_of(node) or node)


def governing_lines(scope: Scope, node: ast.AST) -> list[int]:
    """The lines of a node's statement, and the headers of the functions and classes around it."""
    headers = (_header_lines(around.node) for around in scope.enclosing() if around.parent)
    return [line for lines in (own_lines(scope, node), *headers) for line in lines]


def _header_lines(node: ast.AST) -> range:
    """The lines of a simple statement, or of a compound one up to its colon."""
    first = vars(node)["lineno"]
    if not blocks(node):
        return range(first, vars(node)["end_lineno"] + 1)
    body = ast.stmt | ast.match_case | ast.ExceptHandler
    parts = (each for each in ast.iter_child_nodes(node) if not isinstance(each, body))
    last = max([first, *(getattr(inner, "end_lineno", 0) for part in parts for inner in ast.walk(part))])
    if isinstance(node, ast.FunctionDef) and last > first:
        last = max(last, node.body[0].lineno - 1)  # The closing bracket may have a line of its own.
    return range(first, last + 1)


def chain(graph: GraphCode, scope: Scope) -> Iterator[Link]:
    """From the entry point to the function. A long chain keeps the steps nearest to the function."""
    if not isinstance(scope, Function) or scope not in graph:
        return
    links: list[Link] = []
    for node, caller in islice(graph.chain(scope), MAX_CHAIN):
        links.append(_link(graph, caller, node.lineno, f"{caller.qualified_name} uses {scope.qualified_name}"))
        assert isinstance(caller, Function)
        scope = caller
    entry = graph.entries.functions.get(scope)
    reason = entry.value if entry else "is reached through further calls"
    yield _link(graph, scope, scope.node.lineno, f"{scope.qualified_name} {reason}")
    yield from reversed(links)


def _link(graph: GraphCode, scope: Scope, line: int, text: str) -> Link:
    module = scope.module
    cell, line = graph.project.store.documents[module.path].locate(module.source, line)
    return Link(module.path, line, text if cell is None else f"{text}, in cell {cell}", cell)
