"""What NumPy and `math` do with a Tensor's value, written with Tensor operations."""

import ast

from msfix.analysis import interpreter
from msfix.analysis.control import number, within
from msfix.analysis.interpreter import Detour
from msfix.analysis.values import NUMBERS, Kind
from msfix.errors import Refusal
from msfix.graph.framework import DTYPES, words
from msfix.graph.scopes import last_name
from msfix.rewrite.editor import Rewrite
from msfix.rewrite.pieces import Expression, Hole

from .copies import require_lasting_value, require_no_shared_write
from .tensor_cast import cast, data_and_dtype

_UNARY = words("abs exp log sqrt tanh sin cos floor ceil square isnan logical_not zeros_like ones_like")
# MindSpore's function for each of NumPy's and `math`'s, and how many operands it takes.
_FUNCTIONS = {
    **{name: (f"ops.{name}", 1) for name in _UNARY},
    **{name: (f"ops.{name}", 2) for name in words("maximum minimum matmul pow logical_and logical_or expand_dims")},
    **{"fabs": ("ops.abs", 1), "absolute": ("ops.abs", 1), "power": ("ops.pow", 2), "where": ("numpy.where", 3)},
}
# A Tensor's form of each method of an array, by the arguments that it is given.
_METHODS: dict[tuple[str, tuple[str, ...]], str] = {
    **{(name, ()): f"$array.{name}()" for name in words("sum mean max min flatten squeeze copy transpose")},
    **{(name, ("axis",)): f"$array.{name}($axis)" for name in words("sum mean argmax argmin cumsum squeeze")},
    **{(name, ()): f"$array.reshape(-1).{name}(0)" for name in words("argmax argmin")},
    **{(name, ()): f"$array.astype(mindspore.bool_).{name}()" for name in words("any all")},
    ("sum", ("axis", "keepdims")): "$array.sum($axis, keepdims=$keepdims)",
    ("mean", ("axis", "keepdims")): "$array.mean($axis, $keepdims)",
}
# These mean the same with any arguments that go by position.
_ALIKE = words("reshape clip transpose")
_PYTHON_TYPES = {"builtins.bool": "bool_", "builtins.int": "int64", "builtins.float": "float64"}
_DTYPE = "The value is now computed in the Tensor's dtype, where NumPy or Python may have used a wider one."


def translate(detour: Detour, rewrite: Rewrite) -> None:
    translator = _Translator(detour, rewrite)
    for end in detour.ends(rewrite.code):
        translator.rejoin(end)


def _fits_any_dtype(node: ast.expr) -> bool:
    return isinstance(value := number(node), int) and 0 <= value < 128


class _Translator:
    def __init__(self, detour: Detour, rewrite: Rewrite) -> None:
        self.values = detour.values
        self.rewrite = rewrite
        self.code = rewrite.code
        self.sources = [each for start in detour.starts if (each := interpreter.exported(self.code, start))]

    def rejoin(self, end: ast.expr) -> None:
        """Put a Tensor where a value of Python's meets other code."""
        code, rewrite = self.code, self.rewrite
        user = interpreter.user_of(code, end)
        if isinstance(user, ast.Call) and interpreter.makes_tensor(code, user):
            _, dtype = data_and_dtype(user)
            if not isinstance(end, ast.Compare | ast.BinOp):
                for source in self.sources:
                    require_no_shared_write(code, user, source)
            if not dtype and not isinstance(end, ast.Compare) and any(map(self._gives_number, self.values)):
                code.assume("A Tensor of a Python number is int64 or float32. It now keeps the dtype of its source.")
            if not dtype and isinstance(end, ast.Compare) and self._meets_mask(user):
                raise Refusal("the compiler has no arithmetic on two boolean Tensors")
            rewrite.replace(user, cast(rewrite, self.tensor(end), dtype))
            return
        match user:
            case ast.Assign([ast.Name(name) as target]) if name not in code.flow.captured | code.scope.outer_names:
                if not isinstance(end, ast.Compare | ast.BinOp):
                    require_lasting_value(code, target, self.sources)
            case ast.If() | ast.While() | ast.Attribute(_, "shape" | "ndim"):
                pass
            case ast.IfExp(test) if test is end:
                pass
            case ast.BinOp() | ast.Compare():
                code.assume(_DTYPE)
            case _ if row := self._picked_by(end):
                code.require(row.value, Kind.TENSOR)
                code.rely_on_copy(row, harmless=self.values)
                if not self._is_position(end):
                    code.assume(f"This assumes that {code.quote(end)} is an int and not negative.")
            case _:
                raise Refusal(f"{code.quote(end)} is used as a NumPy array or a Python number afterwards")
        if not isinstance(end, ast.Name):
            rewrite.replace(end, self.tensor(end))
        else:
            self._require_translated(end)

    def _meets_mask(self, mask: ast.expr) -> bool:
        match self.code.parent(mask):
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                other = right if left is mask else left
                dtype = self.code.likely(other).dtype
                return dtype == "bool_" or (not dtype and bool(within(other, ast.Compare)))
        return False

    def _gives_number(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and last_name(node.func) in ("item", "int", "float")

    def _holds_number(self, node: ast.expr) -> bool:
        """Whether a Python number goes into an expression. `~` of its comparison is -1 or -2."""
        held = (each.value for name in within(node, ast.Name) for each in self.code.flow.reaching(name))
        is_inside = any(map(self._gives_number, within(node, ast.Call)))
        return is_inside or any(each in self.values and self._gives_number(each) for each in held if each)

    def _picked_by(self, index: ast.expr) -> ast.Subscript | None:
        user = self.code.parent(index)
        user = self.code.parent(user) if isinstance(user, ast.Tuple) else user
        return user if isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load) else None

    def _is_position(self, node: ast.expr) -> bool:
        """Whether an index comes straight from `argmax` or `argmin`. A negative Tensor index can lose its gradient."""
        match node:
            case ast.Name() if len(bindings := self.code.flow.reaching(node)) == 1 and bindings[0].value:
                return self._is_position(bindings[0].value)
            case ast.Call(ast.Attribute(inner, "asnumpy" | "item"), []):
                return self._is_position(inner)
            case ast.Call(_, [inner]) if self.code.builtin(node) == "int":
                return self._is_position(inner)
        if not isinstance(node, ast.Call):
            return False
        return (last_name(node.func) if node in self.values else self.code.operation(node)) in ("argmax", "argmin")

    def tensor(self, node: ast.expr) -> Expression:
        """The Tensor that equals a value of Python's."""
        rewrite = self.rewrite
        match node:
            case ast.Call():
                return self._call(node)
            case ast.Name():
                self._require_translated(node)
                return rewrite.copy(node)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                if any(each not in self.values and not _fits_any_dtype(each) for each in (left, right)):
                    self.code.assume(_DTYPE)
                if left in self.values and right in self.values and not self._have_one_dtype():
                    self.code.assume(_DTYPE)
                if not any(map(self._is_position, (left, right))):
                    for source in self.sources:
                        self.code.rely_on_comparable(source)
                return rewrite.copy(node, {each: self._operand(each) for each in (left, right)})
            case ast.BinOp(left, _, right):
                self.code.assume(_DTYPE)
                return rewrite.copy(node, {each: self._operand(each) for each in (left, right)})
            case ast.UnaryOp(ast.Invert(), ast.Compare() as mask) if not self._holds_number(mask):
                return rewrite.expression("mindspore.ops.logical_not($mask)", mask=self.tensor(mask))
            case ast.UnaryOp(ast.USub(), inner):
                self._rely_on_dtype("float")
                return rewrite.copy(node, {inner: self.tensor(inner)})
            case ast.Attribute(inner, "T"):
                return rewrite.copy(node, {inner: self.tensor(inner)})
            case ast.Subscript(inner, index) if not self.values.intersection(ast.walk(index)):
                has_step = any(each.step for each in within(index, ast.Slice))
                if has_step or not all(self.code.proved(each).are(Kind.INT) for each in within(index, ast.Name)):
                    self.code.assume(f"This assumes that {self.code.quote(index)} picks the same from a Tensor.")
                return rewrite.copy(node, {inner: self.tensor(inner)})
        raise Refusal(f"{self.code.quote(node)} may mean something else on a Tensor")

    def _have_one_dtype(self) -> bool:
        dtypes = {self.code.proved(source).dtype for source in self.sources}
        return len(dtypes) == 1 and all(dtypes)

    def _rely_on_dtype(self, *dtypes: str) -> None:
        """A Tensor of whole numbers wraps round, where a Python int grows."""
        if not all(self.code.proved(source).dtype.startswith(dtypes) for source in self.sources):
            self.code.assume(_DTYPE)

    def _require_translated(self, name: ast.Name) -> None:
        if not all(binding.value in self.values for binding in self.code.flow.reaching(name)):
            raise Refusal(f"`{name.id}` may hold something else")

    def _operand(self, node: ast.expr) -> Hole:
        if node in self.values:
            return self.tensor(node)
        return self._detached(node) if self.code.require(node, Kind.TENSOR, *NUMBERS).is_tensor else node

    def _detached(self, tensor: ast.expr) -> Expression:
        """No gradient flowed through Python in PyNative mode either. None flows from a comparison or an index."""
        code, value = self.code, self.rewrite.copy(tensor)
        if self.values.intersection(ast.walk(tensor)):
            raise Refusal(f"{code.quote(tensor)} has been through NumPy itself")
        export = code.parent(tensor)
        export = code.parent(export) if isinstance(export, ast.Attribute) else export
        if isinstance(code.parent(export), ast.Compare) or self._is_position(tensor):
            return value
        return self.rewrite.expression("mindspore.ops.stop_gradient($value)", value=value)

    def _call(self, call: ast.Call) -> Expression:
        code, rewrite = self.code, self.rewrite
        if name := interpreter.host_function(code, call):
            return self._function(call, name)
        match call, code.builtin(call):
            case ast.Call(ast.Attribute(tensor, "asnumpy"), []), _:
                return self._detached(tensor)
            case ast.Call(ast.Attribute(tensor, "numpy"), []), _:
                code.require(tensor, Kind.TENSOR)
                return self._detached(tensor)
            case (ast.Call(ast.Attribute(array, "item"), []), _) | (ast.Call(_, [array]), "float" | "int"):
                return self._scalar(array, code.builtin(call))
            case ast.Call(ast.Attribute(array, "astype"), [dtype], []), _:
                return self._astype(array, dtype)
            case ast.Call(ast.Attribute(array, method), arguments), _:
                return self._method(array, method, arguments, call.keywords)
            case ast.Call(_, [array]), "abs":
                self._rely_on_dtype("float")
                return rewrite.expression("mindspore.ops.abs($array)", array=self.tensor(array))
        raise Refusal(f"{code.quote(call)} may mean something else on a Tensor")

    def _scalar(self, array: ast.expr, conversion: str) -> Expression:
        is_scalar = array in self.values and self._gives_number(array)
        scalar = self.rewrite.expression("$array" if is_scalar else "$array.reshape(())", array=self._operand(array))
        if conversion == "float":
            self.code.assume(_DTYPE)
        if conversion == "int" and not self._is_position(array):
            self._rely_on_dtype("int", "uint8", "bool")
            return self.rewrite.expression("$scalar.astype(mindspore.int64)", scalar=scalar)
        return scalar

    def _function(self, call: ast.Call, name: str) -> Expression:
        """A call of NumPy or `math`, as MindSpore's function or as a Tensor's method."""
        package, _, last = name.partition(".")
        function, operands = _FUNCTIONS.get(last, ("", None))
        if name in ("numpy.array", "numpy.asarray"):
            data, dtype = data_and_dtype(call)
            return self._astype(data, dtype) if dtype else self.rewrite.copy(self._operand(data))
        if len(call.args) == operands and not call.keywords:
            self.code.assume(_DTYPE)
            given = [self._operand(each) for each in call.args]
            return self.rewrite.expression("$f($given)", f=self.rewrite.spell(f"mindspore.{function}"), given=given)
        if package == "numpy" and last in _ALIKE.union(method for method, _ in _METHODS) and call.args:
            return self._method(call.args[0], last, call.args[1:], call.keywords)
        raise Refusal(f"msfix knows no MindSpore operation for this call of `{name}`")

    def _method(self, array: ast.expr, name: str, given: list[ast.expr], keywords: list[ast.keyword]) -> Expression:
        options = {"axis": given[0]} if len(given) == 1 else {}
        options |= {each.arg or "**": each.value for each in keywords}
        if name in _ALIKE and given and not keywords:
            template: str | None = f"$array.{name}($given)"
        else:
            template = _METHODS.get((name, tuple(sorted(options)))) if len(given) < 2 else None
        if not template or self.values.intersection(within([*given, *keywords], ast.expr)):
            raise Refusal(f"`{name}` may mean something else on a Tensor")
        self.code.assume(_DTYPE)
        return self.rewrite.expression(template, array=self._operand(array), given=given, **options)

    def _astype(self, array: ast.expr, dtype: ast.expr) -> Expression:
        written = self.code.external(dtype)
        name = _PYTHON_TYPES.get(written, written.removeprefix("numpy."))
        if name not in DTYPES:
            raise Refusal(f"msfix knows no dtype of MindSpore's for {self.code.quote(dtype)}")
        return self.rewrite.expression(f"$array.astype(mindspore.{name})", array=self._operand(array))
