"""`dict.pop` becomes a read of the item, and a dict without it."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.aliases import access_path, origins
from msfix.analysis.code import Code
from msfix.analysis.control import loops_around
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.compilers import Compiler, until
from msfix.errors import Refusal
from msfix.graph.scopes import COMPREHENSIONS
from msfix.rewrite import containers
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
from msfix.rule import Pattern, Problem


def is_on_dict(code: Code, call: ast.Call, owner: ast.expr) -> bool:
    """Whether a `pop` is a dict's. A list's takes neither a string nor a default."""
    found = code.likely(owner)
    has_key = len(call.args) == 2 or any(code.likely(each).are(Kind.STRING) for each in call.args)
    return found.may_be(Kind.DICT) or (has_key and found.may_be(Kind.UNKNOWN, Kind.TENSOR))


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.func:
        case ast.Attribute(mapping, "pop") if isinstance(name := access_path(mapping)[0], ast.Name):
            if is_on_dict(code, call, mapping):
                fix = partial(take_out, call, mapping, name, code.target)
                # The interpreter pops from a copy, which does no harm if nothing reads the item or the dict.
                is_idle = isinstance(code.parent(call), ast.Expr) and not _would_show(code, call, name)
                fails = Compiler.V1_9 | Compiler.STRICT if is_idle else Compiler.ALL
                message, is_certain = "Graph mode does not support `dict.pop`.", code.likely(mapping).are(Kind.DICT)
                yield Problem(call, message, fix, fails=fails, warns=Compiler.ALL, certain=is_certain)


def take_out(call: ast.Call, mapping: ast.expr, name: ast.Name, target: Compiler, rewrite: Rewrite) -> None:
    code = rewrite.code
    if len(call.args) not in (1, 2) or any(isinstance(each, ast.Starred) for each in call.args):
        raise Refusal("it is not given a key and a default")
    key, *default = call.args
    containers.require_replaceable(code, mapping)
    code.require(mapping, Kind.DICT)
    code.require_pure(*call.args)
    read = "$mapping.get($key, $default)" if default else "$mapping[$key]"
    # 1.9 has no gradient for `get` of a Tensor.
    if default and Compiler.V1_9 in target and not code.likely(default[0]).is_number:
        read = "$mapping[$key] if $key in $mapping else $default"
    item = partial(rewrite.expression, read, mapping=mapping, default=default)
    is_dropped = isinstance(code.parent(call), ast.Expr)
    if not is_dropped and not _would_show(code, call, name):
        return rewrite.replace(call, item(key=key))
    result = None if is_dropped else result_name(rewrite, call, *_names_for_item(key))
    taken = containers.computed_once(rewrite, key, "taken")
    steps = taken.setup + (rewrite.assignment([result], item(key=taken.value)) if result else [])
    steps += containers.without_key(rewrite, mapping, taken, in_one_line=not target & until("2.1"))
    hoist(rewrite, call, steps, result, pure=False, rebinds={name.id}, is_private=all(map(code.is_stable, call.args)))


def _would_show(code: Code, call: ast.Call, name: ast.Name) -> bool:
    """Whether later code could tell that the key is still there. Taking another key out could not."""
    statement = code.scope.statement_of(call)
    if not statement or not call.args or loops_around(code.scope, call) or isinstance(code.parent(name), ast.Subscript):
        return True
    if any(isinstance(each, COMPREHENSIONS) for each in code.scope.ancestors(call)):
        return True
    bindings = origins(code, name)
    beside = (use for each in bindings for use in code.flow.uses(each) if code.scope.contains(statement, use))
    uses = {*code.flow.reads_after(statement, bindings), *beside} - {name}
    key = call.args[0]
    if not isinstance(key, ast.Constant):
        return bool(uses)
    keys = (containers.key_of(code, use) for use in uses)
    return any(each is None or each.value == key.value for each in keys)


def _names_for_item(key: ast.expr) -> list[str]:
    match key:
        case ast.Constant(str(word)) if word.isidentifier():
            return [word, "popped"]
    return ["popped"]


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Read the item with `get`, and build a new dict without it where that matters.",
    messages=("attribute:? '?pop", r"\.pop\("),
)
