"""How a file writes an outside name, and the import that it needs where it has no way yet."""

import ast
from collections.abc import Iterator

from ..analysis.code import Code
from ..errors import Refusal
from ..graph import framework
from ..graph.names import External
from ..graph.scopes import last_name
from .imports import Import, clashes, imports_in, is_starred_over, joinable, leading_imports

_CUSTOMARY = {"mindspore": "ms", "numpy": "np"}


def spell(code: Code, path: str) -> tuple[str, Import | None]:
    """The shortest way to write a dotted name in this code."""
    module = code.scope.module
    package, _, inner = path.partition(".")
    head = inner.partition(".")[0]
    is_familiar = package == "mindspore" and head in framework.SNIPPET_NAMES
    known = min(_spellings(code, path), key=lambda spelling: spelling.count("."), default="")
    # A file that says `from mindspore import nn` would import `ops` that way too, and not write `ms.ops`.
    if (
        is_familiar
        and known.endswith(f".{inner}")
        and joinable(module, package)
        and _is_free(code, Import(package, head))
    ):
        return inner, Import(package, head)
    if known:
        return known, None
    if package == "mindspore" and not module.imports and not code.scope.lookup(head if is_familiar else package):
        return inner if is_familiar else path, None  # A pasted snippet leaves its imports out.
    if is_familiar:
        choices, rest = [Import(package, head), Import(package, head, f"ms_{head}")], inner[len(head) :]
    else:
        aliases = (_CUSTOMARY.get(package, ""), "", f"{package}_module")
        choices, rest = [Import("", package, alias) for alias in aliases], path[len(package) :]
    for choice in choices:
        if _is_free(code, choice):
            return choice.bound + rest, choice
    raise Refusal(f"the names under which {package} could be imported are taken")


def _is_free(code: Code, item: Import) -> bool:
    module = code.scope.module
    is_local = any(binding.scope is not module for binding in code.scope.lookup(item.bound))
    if is_local or is_starred_over(code, item.bound, [External(item.meaning)]):
        return False
    return not code.facts.kept(item, module, lambda: clashes(code, item))


def _spellings(code: Code, path: str) -> Iterator[str]:
    module, last = code.scope.module, path.rpartition(".")[2]
    for item in (item for statement in leading_imports(code.scope) for item in imports_in(statement)):
        name = item.bound
        if name == "*" or code.scope.lookup(name) is not module.bindings[name]:
            continue
        match list(dict.fromkeys(code.names.named(name, module))):
            case [External(origin) as found] if not is_starred_over(code, name, [found]):
                if found.name == path:
                    yield name
                elif path.startswith(origin + "."):
                    yield name + path[len(origin) :]
                elif _also_has(origin, path) or (origin == "mindspore.ops.functional" and _uses(code, name, path)):
                    yield f"{name}.{last}"


def _also_has(origin: str, path: str) -> bool:
    """Whether one of MindSpore's inner modules is sure to have a public name."""
    home, _, last = path.rpartition(".")
    if origin == "mindspore.ops.operations":
        return home == "mindspore.ops" and last[:1].isupper()
    return origin in ("mindspore.dtype", "mindspore.common.dtype") and home == "mindspore" and last in framework.DTYPES


def _uses(code: Code, functional: str, path: str) -> bool:
    """`ops.functional` has only some of the functions of `ops`, and it has those that the file already calls."""
    home, _, last = path.rpartition(".")
    calls = (call for scope in code.scope.enclosing() for call in scope.nodes(ast.Attribute))
    return home == "mindspore.ops" and any(each.attr == last and last_name(each.value) == functional for each in calls)
