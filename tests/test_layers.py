"""Imports point one way: each part may use only those before it."""

import ast
from importlib.util import resolve_name

from harness.fixtures import ROOT

CORE = [
    "errors",
    "compilers",
    "catalog",
    "settings",
    "sources",
    "graph",
    "analysis",
    "rewrite",
    "rule",
    "transforms",
    "engine",
]
ORDER = [*CORE, "api", "logs", "verify", "lsp", "cli", "__main__"]


def imports():
    for path in [*ROOT.glob("msfix/**/*.py"), *ROOT.glob("transforms/**/*.py")]:
        parts = ["msfix", *(part for part in path.relative_to(ROOT).with_suffix("").parts if part != "msfix")]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and parts[1] != "__init__":
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1])).split(".")
                if module[0] == "msfix":
                    yield from ((parts, [*module, alias.name]) for alias in node.names if alias.name != "__version__")


def test_nothing_points_back():
    assert [(user, used) for user, used in imports() if ORDER.index(used[1]) > ORDER.index(user[1])] == []


def test_no_rule_is_imported_from_outside_itself():
    assert [(user, used) for user, used in imports() if used[1] == "transforms" and user[:3] != used[:3]] == []
