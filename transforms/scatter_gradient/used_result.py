"""The result of ScatterAdd, ScatterSub, ScatterMul or ScatterDiv, or of an Nd form, is used where a gradient may flow.

Before:  output = ops.scatter_add(self.table, indices, updates)
After:   output = ops.tensor_scatter_add(self.table, indices.reshape(-1, 1), updates)
         ops.assign(self.table, output)
"""

import ast
import re
from collections.abc import Iterator
from functools import partial

from msfix.analysis.callees import outside_name
from msfix.analysis.proof import Proof
from msfix.analysis.survey import Survey
from msfix.analysis.tensors import may_be_view
from msfix.compilers import Compiler, until
from msfix.errors import Refusal
from msfix.graph.scopes import Site
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.hoisting import hoist, result_name
from msfix.rewrite.pieces import Block, Expression
from msfix.rule import Pattern, Problem

from .gradients import is_differentiated, is_dropped, is_exempt, is_only_run_forward
from .table import is_scratch, require_sole_use

# mint.scatter_add and Tensor.scatter_add are other operations, which have a gradient.
_SCATTER = re.compile(r"mindspore\.ops\.scatter_?(?P<nd>nd_?)?(?P<verb>add|sub|mul|div)", re.IGNORECASE)
_PARAMETERS = ("input_x", "indices", "updates", "use_locking")

_SCATTERED = """
    $preparation
    $result = mindspore.ops.tensor_scatter_add($table, $indices, $updates)
    $store
"""
# 2.5 has no gradient through a value that was read from a Parameter before its update. So the update comes first, and
# zeros that carry the gradient are added to the new table. An infinite update would make them NaN.
_UPDATED_FIRST = """
    $preparation
    $places = $indices
    $change = $updates
    mindspore.ops.scatter_nd_add($table, $places, $change)
    $zeros = $change - mindspore.ops.stop_gradient($change)
    $zeros = mindspore.ops.select(mindspore.ops.isfinite($zeros), $zeros, mindspore.ops.zeros_like($zeros))
    $result = mindspore.ops.tensor_scatter_add($table, $places, $zeros)
"""


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    if len(call.args) + len(call.keywords) < 3 and not any(isinstance(each, ast.Starred) for each in call.args):
        return
    operator = next(filter(None, (_SCATTER.fullmatch(outside_name(each)) for each in code.resolve(call.func))), None)
    if not operator or is_dropped(code, call) or is_exempt(code):
        return
    name = f"Scatter{'Nd' if operator['nd'] else ''}{operator['verb'].title()}"
    cost = " The rewrite copies the whole table on each call." if operator["verb"].lower() in ("add", "sub") else ""
    repair = partial(fix, call, code.target)
    if is_differentiated(code):
        yield Problem(call, f"{name} has no gradient, and its result is differentiated.{cost}", repair)
    elif is_only_run_forward(code):
        advice = f"Nothing in the given files differentiates it, so it is left alone.{cost}"
        yield Problem(call, f"{name} has no gradient, which training would need.", advice=advice, certain=False)
    else:
        message = f"{name} has no gradient, so this fails once the network is trained.{cost}"
        yield Problem(call, message, repair, certain=False)


def fix(call: ast.Call, target: Compiler, rewrite: Rewrite) -> None:
    code = rewrite.code
    operator = _SCATTER.fullmatch(code.require_external(call))
    assert operator
    verb = operator["verb"].title()
    if verb in ("Mul", "Div"):
        raise Refusal(f"the gradient of TensorScatter{verb} is wrong for repeated indices")
    table, indices, updates = _operands(code, call)
    require_sole_use(code, call, table)
    if not is_scratch(code, table):
        _rely_on_update(code, table, target)
    preparation, places, rows = _as_rows(rewrite, table, indices, updates, is_nd=bool(operator["nd"]))
    result = result_name(rewrite, call, "updated", "scattered")
    store = rewrite.statements("mindspore.ops.assign($table, $result)", table=table, result=result)
    is_updated_first = Compiler.V2_5 in target and not is_scratch(code, table)
    scattered = rewrite.statements(
        _UPDATED_FIRST if is_updated_first else _SCATTERED,
        preparation=preparation,
        result=result,
        table=table,
        indices=places,
        # tensor_scatter_sub is deprecated.
        updates=rewrite.expression("-$rows", rows=rows) if verb == "Sub" else rows,
        store=[] if is_scratch(code, table) else store,
        **{name: rewrite.fresh(name) for name in ("places", "change", "zeros") if is_updated_first},
    )
    hoist(rewrite, call, scattered, result, pure=False)
    _remove_stored_operator(rewrite, call.func)


def _operands(code: Proof, call: ast.Call) -> tuple[ast.expr, ast.expr, ast.expr]:
    given = dict(zip(_PARAMETERS, call.args, strict=False)) | {str(each.arg): each.value for each in call.keywords}
    if not set(_PARAMETERS[:3]) <= given.keys() <= set(_PARAMETERS) or any(type(a) is ast.Starred for a in call.args):
        raise Refusal("its arguments are passed with * or **")
    table, indices, updates = (given.pop(name) for name in _PARAMETERS[:3])
    if not isinstance(table, ast.Name | ast.Attribute) or not code.is_pure(table):
        raise Refusal(f"{code.quote(table)} would be evaluated more than once")
    code.require_pure(*given.values(), *([indices, updates] if call.keywords else []))
    return table, indices, updates


def _rely_on_update(code: Proof, table: ast.expr, target: Compiler) -> None:
    """The rewrite stores the new table, so the operator must have done so. On 1.9 and 2.0 it skips some dtypes."""
    if may_be_view(code, table):
        code.assume(f"This assumes that {code.quote(table)} is no view, such as a row or a reshaped Tensor.")
    if target & until("2.4") and code.proved(table).dtype not in ("float32", "int32"):
        code.assume(f"This assumes that {code.quote(table)} is meant to change, as it does if it is float32 or int32.")


def _as_rows(
    rewrite: Rewrite, table: ast.expr, indices: ast.expr, updates: ast.expr, is_nd: bool
) -> tuple[Block, Expression, Expression]:
    """tensor_scatter_add wants a matrix of indices, and for each of its rows an update of the table's dtype."""
    code, build = rewrite.code, partial(rewrite.expression, table=table)
    rows, given = rewrite.copy(updates), code.proved(updates)
    if not given.is_tensor:
        rows = build("mindspore.ops.cast($rows, $table.dtype)", rows=rows)
    elif not given.dtype or given.dtype != code.proved(table).dtype:
        rows = build("$rows.astype($table.dtype)", rows=rows)
    if given.is_tensor and code.proved(indices).rank == (2 if is_nd else 1):
        return [], build("$indices" if is_nd else "$indices.reshape(-1, 1)", indices=indices), rows
    preparation, places = Block(), rewrite.copy(indices)
    if not isinstance(indices, ast.Name) and (is_nd or not code.is_pure(indices, updates)):
        places = rewrite.copy(rewrite.fresh("indices", "places"))
        preparation = rewrite.assignment([places], indices)
    depth = build("$places.shape[-1]" if is_nd else "1", places=places)
    name = rewrite.fresh("rows", "row_updates", "scattered_rows")
    reshaped = build("$rows.reshape((-1,) + $table.shape[$depth:])", rows=rows, depth=depth)
    preparation += rewrite.assignment([name], reshaped)
    return preparation, build("$places.reshape(-1, $depth)", places=places, depth=depth), rewrite.copy(name)


def _remove_stored_operator(rewrite: Rewrite, operator: ast.expr) -> None:
    """`self.add = ops.ScatterAdd()` goes if nothing else reads it."""
    code = rewrite.code
    if not (name := code.own_attribute(operator)) or not code.owner:
        return
    match code.names.stores(code.owner, name):
        case [(target, ast.Assign([_]) as store, ast.Call() as made, scope)] if scope.module is code.scope.module:
            modules = {cls.module for cls in code.names.family(code.owner)}
            sites = [*code.names.mentions(name), *(site for module in modules for site in module.mentions(name))]
            is_read = any(site.node not in (operator, target) and not _is_outside(code, site) for site in sites)
            is_spelled = f'"{name}"' in code.source.text or f"'{name}'" in code.source.text
            if not is_read and not is_spelled and code.at(scope).is_pure(*made.args, *made.keywords):
                rewrite.at(scope).remove(store)


def _is_outside(code: Proof, site: Site) -> bool:
    return bool(code.at(site.scope).external(site.node))


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Compute the result from a copy with ops.tensor_scatter_add or plain arithmetic, and store it once with "
    "ops.assign.",
    messages=(r"Scatter\w+'s bprop not defined", r"bprop.{0,40}Scatter\w+"),
)
