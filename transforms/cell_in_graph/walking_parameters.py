"""Graph code asks a Cell for its Parameters. `__init__` can collect them instead."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import chain, count

from msfix.analysis.control import same
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.calls import passed_values
from msfix.graph.names import Instance, Referent
from msfix.graph.scopes import Class, Function, last_name
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .methods import cell_method

_NAMED = {"parameters_and_names", "parameters_dict"}
_WALKERS = {"get_parameters", "trainable_params", "untrainable_params", *_NAMED}


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if method := cell_method(code, call, _WALKERS):
        yield Problem(call, f"Graph mode does not support `{method}`.", partial(fix, call))


def fix(call: ast.Call, rewrite: Rewrite) -> None:
    code = rewrite.code
    assert isinstance(call.func, ast.Attribute)
    method, owner = call.func.attr, call.func.value
    if method in _NAMED:
        raise Refusal("it gives the names too")
    if not all(isinstance(each, ast.Constant) for each in passed_values(call)):
        raise Refusal("its arguments may differ from call to call")
    if not _is_only_walked(code, call):
        raise Refusal("its result is more than looped over")
    cls, init = _constructor(code, owner)
    code.assume("The Parameters are collected once, so freezing, adding or replacing one after `__init__` goes unseen.")
    kept = _collected(cls, call)
    name = kept or _new_field(code, cls, "own_params" if isinstance(owner, ast.Name) else f"{last_name(owner)}_params")
    field = rewrite.expression("$cell.$name", cell=init.receiver, name=name)
    if not kept:
        # A ParameterTuple would put these Parameters first among the Cell's own. A list leaves their order alone.
        template = "$field = list($call)" if method == "get_parameters" else "$field = $call"
        rewrite.at(init).insert_after(init.body[-1], template, field=field, call=call)
    rewrite.replace(call, field)


def _is_only_walked(code: Proof, node: ast.expr) -> bool:
    match parent := code.parent(node):
        case ast.For() | ast.comprehension():
            return parent.iter is node
        case ast.Call() if code.builtin(parent) in ("enumerate", "zip"):
            return _is_only_walked(code, parent)
        case ast.Assign([ast.Name(name)]) if last_name(getattr(node, "func", node)).endswith("trainable_params"):
            uses = code.flow.reads.get(name, [])
            return name not in code.flow.captured and all(_is_only_walked(code, use) for use in uses)
    return code.builtin(parent) in ("len", "tuple", "list") or _is_parameter_tuple(code, parent)


def _is_parameter_tuple(code: Proof, node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and code.external(node.func) == "mindspore.ParameterTuple"


def _constructor(code: Proof, owner: ast.expr) -> tuple[Class, Function]:
    """The class, and the `__init__` at whose end the Cell `owner` is complete."""
    cls, root, field = code.owner, owner, ""
    while isinstance(root, ast.Attribute):
        field = root.attr
        root = root.value
    if not cls or not code.scope.is_self(root):
        raise Refusal(f"{code.quote(owner)} is not kept on `self`")
    init = next((method for method in cls.methods if method.name == "__init__"), None)
    if not init or init.receiver != last_name(root) or init.nodes(ast.Return):
        raise Refusal(f"`{cls.name}` has no `__init__` that runs to its end")
    if not field and code.names.subclasses(cls):
        raise Refusal("a subclass may add Parameters later")
    stores = code.names.stores(cls, field) if field else []
    if any(store.scope is not init or store.statement not in init.body for store in stores) or (field and not stores):
        raise Refusal(f"`{field}` is not set just in `__init__`, on every path")
    if not code.is_certain(owner) and not all(_is_cell(code, each) for each in code.resolve(owner)):
        raise Refusal(f"{code.quote(owner)} may be no Cell where this line does not run")
    return cls, init


def _is_cell(code: Proof, referent: Referent) -> bool:
    return isinstance(referent, Instance) and code.names.is_cell(referent.maker)


def _collected(cls: Class, call: ast.Call) -> str:
    """The field in which `__init__` keeps the same call's result already, or ""."""
    for name, [store, *later] in cls.fields.items():
        match store.value:
            case ast.Call(ast.Name("list"), [kept]) | (ast.Call(ast.Attribute(_, "trainable_params")) as kept):
                is_final = not later and store.scope.name == "__init__" and store.statement is store.scope.body[-1]
                if is_final and same(kept, call):
                    return name
    return ""


def _new_field(code: Proof, cls: Class, hint: str) -> str:
    candidates = chain([hint], (f"{hint}_{serial}" for serial in count(2)))
    return next(name for name in candidates if not code.source.mentions(name) and not code.names.stores(cls, name))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Collect the Parameters in `__init__`, in a list on `self`, and loop over that.",
    messages=(r"Cell\.(get_parameters|(un)?trainable_params)' is not supported", "Unsupported expression 'Yield'"),
)
