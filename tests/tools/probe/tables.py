"""What MindSpore's own tables and source say of each public name. Nothing is called."""

import ast
import dis
import importlib
import inspect
import re

import mindspore
from mindspore import Tensor, nn, ops
from mindspore.common._register_for_tensor import tensor_operator_registry

PACKAGES = ("ops", "nn", "numpy", "mint", "mint.nn", "mint.nn.functional")
FOLLOWED = tuple(f"mindspore.{package}" for package in (*PACKAGES, "common.tensor"))
WRITE = ops.signature.sig_rw.RW_WRITE


def public_names():
    """Map each dotted name to its function, class or Tensor method."""
    owners = {"mindspore.Tensor": Tensor}
    for package in PACKAGES:
        if package.partition(".")[0] != "mint" or hasattr(mindspore, "mint"):
            owners[f"mindspore.{package}"] = importlib.import_module(f"mindspore.{package}")
    found = {}
    for prefix, owner in owners.items():
        for name in dir(owner):
            member = getattr(owner, name, None)
            is_operation = not inspect.isclass(member) or issubclass(member, (ops.Primitive, nn.Cell))
            if not name.startswith("_") and callable(member) and is_operation:
                found[f"{prefix}.{name}"] = member
    return found


def describe(member):
    return {
        "signatures": signatures(member),
        "effect": effect(member),
        "deprecated": _is_deprecated(member),
        "result_varies": _result_varies(member),
    }


def names_at_top():
    return {f"mindspore.{name}": getattr(mindspore, name) for name in dir(mindspore) if not name.startswith("_")}


def forbidden():
    """The names that the compiler refuses to follow: single methods, and all that some modules define."""
    for module in ("mindspore.graph._utils.check_jit_forbidden_api", "mindspore._check_jit_forbidden_api"):
        try:
            table = importlib.import_module(module)
        except ImportError:
            continue
        defined = (name for each in table._jit_forbidden_module for name in _defined_in(each))
        # The compiler follows these into mindspore.log.
        warning = (name for name, member in names_at_top().items() if _warns_at_once(member))
        logs = warning if "mindspore.log" in table._jit_forbidden_module else ()
        return sorted({*defined, *logs, *getattr(table, "_jit_forbidden_method", ())})
    return []


def _defined_in(module):
    members = vars(importlib.import_module(module)).items()
    return [f"{module}.{name}" for name, member in members if getattr(member, "__module__", "") == module]


def _warns_at_once(member):
    """Whether a function begins by logging a warning, as some that are deprecated do."""
    return inspect.isfunction(member) and bool(re.search(r'"""\n +logger\.warning\(', inspect.getsource(member)))


def documentation(member):
    """The docstring, followed by that of the function to which it refers the reader."""
    text = inspect.getdoc(type(member) if isinstance(member, ops.Primitive) else member) or ""
    referred = re.search(r"(?:[Rr]efer to|[Aa]lias (?:for|of)) :\w+:`mindspore\.([\w.]+)(?:\(\))?`", text)
    if not referred or "Examples:" in text:
        return text
    other = mindspore
    for part in referred[1].split("."):
        other = getattr(other, part, None)
    return text if other in (None, member) else f"{text}\n\n{documentation(other)}"


def signatures(member):
    """Each overload as a list such as ["x", "axis=0", "*", "dtype=None"]. A class gives its instances' inputs."""
    if inspect.isclass(member) and issubclass(member, nn.Cell):
        return [_parameters(member.construct)[1:]]
    if inspect.isclass(member) or isinstance(member, ops.Primitive):
        return _primitive_signatures(member if inspect.isclass(member) else type(member))
    name = getattr(member, "__name__", "")
    headings = re.findall(
        rf"^(?:\.\. \w+:: )?(?:[\w.]+\.)?{name}\((.*?)\)(?: ->.*)?$", inspect.getdoc(member) or "", re.M
    )
    documented = [each for each in map(_parse, headings) if each is not None]
    if documented or not inspect.isfunction(member):
        return documented
    return [[each for each in _parameters(member) if each != "self"]]


def _parameters(function):
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature(
        [each.replace(annotation=each.empty, default=_literal(each.default)) for each in parameters]
    )
    return _parse(str(bare)[1:-1])


def _literal(default):
    return default if default is inspect.Parameter.empty or isinstance(default, (int, float, str, tuple)) else None


def _parse(heading):
    try:
        arguments = ast.parse(f"def f({heading}): pass").body[0].args
    except SyntaxError:
        return None
    # The methods that are written in C++ show their `self`, and annotations.
    arguments.args = [ast.arg(each.arg) for each in arguments.args if each.arg != "self"]
    return [each for each in re.split(r", (?![^()\[\]]*[)\]])", ast.unparse(arguments)) if each not in ("", "/")]


def _primitive_signatures(cls):
    """Newer Primitives name their inputs in `__call__`. The names that their documentation gives are keywords too."""
    found = []
    if "__call__" in vars(cls) and not any(each.startswith("*") for each in _parameters(cls.__call__)):
        found.append(_parameters(cls.__call__)[1:])
    inputs = re.search(r"^Inputs:\n(.*?)^\S", inspect.getdoc(cls) or "", re.M | re.S)
    if inputs:
        found.append(re.findall(r"^ {4}- \*\*(\w+)\*\*", inputs[1], re.M))
    return found


def _is_deprecated(member):
    function = member.__init__ if inspect.isclass(member) else member
    wrapper = getattr(function, "__code__", None)
    if wrapper and wrapper.co_filename.endswith("_decorator.py"):
        return True
    if wrapper and "warning" in wrapper.co_names and _warns_at_once(member):
        return True
    return bool(re.search(r"(is|been|be) deprecated", (inspect.getdoc(member) or "").partition("\n\n")[0]))


def _result_varies(member):
    """Whether the documentation leaves room for another kind of result than the example's."""
    text = documentation(member)
    results = " ".join(re.findall(r"^(?:Returns|Outputs):\n(.*?)^\S", text, re.M | re.S))
    openings = re.findall(r"^(?:Returns|Outputs):\n\s*(.*)", text, re.M)
    is_sequence = {bool(re.match(r"(?i)\W*(a |the )?(tuple|list|sequence)", each)) for each in openings}
    has_choice = re.search(r"(?i)\bor (an? )?(tuple|list)|returns? (an? )?(tuple|list)|Union", results)
    return len(is_sequence) > 1 or bool(has_choice)


def effect(member):
    """The effect that the tables give to any Primitive in reach: "writes", "random", or "" if there is none.

    A Cell that runs what its constructor is given "wraps".
    """
    effects, seen, pending = set(), set(), [member]
    while pending:
        each = pending.pop()
        each = type(each) if isinstance(each, (ops.Primitive, nn.Cell)) and type(each) is not ops.Primitive else each
        if id(each) in seen or not str(getattr(each, "__module__", "")).startswith(FOLLOWED):
            continue
        seen.add(id(each))
        if inspect.isclass(each) and issubclass(each, ops.Primitive):
            effects.add(_effect_of_primitive(each))
        elif inspect.isclass(each) and issubclass(each, nn.Cell):
            options = inspect.signature(each.__init__).parameters
            if "inplace" in options:
                effects.add("writes")
            if each is member and any(re.fullmatch(r"network|layer|graph|\w+_function", name) for name in options):
                effects.add("wraps")
            layers = each.__mro__[: each.__mro__.index(nn.Cell)]
            pending += [method for layer in layers for method in vars(layer).values() if inspect.isfunction(method)]
        elif inspect.isfunction(each):
            function = inspect.unwrap(each)
            pending += _mentioned(function)
            if (each is member or function.__name__ == "construct") and _stores_attribute(function):
                effects.add("writes")
    return next((each for each in ("writes", "random", "wraps") if each in effects), "")


def _effect_of_primitive(cls):
    constructor = inspect.unwrap(getattr(cls.__init__, "decorated_func", cls.__init__)).__code__
    marks = {each for each in constructor.co_consts if isinstance(each, str)}
    inputs = getattr(cls, "__mindspore_signature__", ())
    writes_input = isinstance(inputs, tuple) and any(getattr(each, "rw", None) == WRITE for each in inputs)
    # A view is marked only to keep it in order with the writes to its base.
    if cls.__name__.endswith("View"):
        return ""
    if writes_input or marks & {"side_effect_mem", "side_effect_io"} or communicates(cls):
        return "writes"
    return (
        "random"
        if marks & {"side_effect_hidden", "_random_effect"} or {"seed", "keep_prob"} & set(constructor.co_varnames)
        else ""
    )


def communicates(member):
    return bool(re.search(r"comm(?!on)", str(getattr(member, "__module__", ""))))


def _mentioned(function):
    """The globals that a function names, such as `P.Add`, and what it takes from the registry of Tensor methods."""
    code, found = function.__code__, []
    for body in (code, *filter(inspect.iscode, code.co_consts)):
        last = None
        for instruction in dis.get_instructions(body):
            if instruction.opname == "LOAD_GLOBAL":
                last = function.__globals__.get(instruction.argval)
            elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(last):
                last = vars(last).get(instruction.argval)
            else:
                last = None
            found.append(last)
    if "tensor_operator_registry" in code.co_names:
        registered = getattr(tensor_operator_registry, "data", None) or vars(tensor_operator_registry)
        found += [registered[key] for key in code.co_consts if isinstance(key, str) and key in registered]
    if "inplace" in code.co_varnames:
        # Such a function is described as it is without that option.
        return [each for each in found if not re.search(r"(?i)inplace|_$", _name(each))]
    return found


def _name(member):
    return str(getattr(member, "__name__", type(member).__name__))


def _stores_attribute(function):
    return any(instruction.opname == "STORE_ATTR" for instruction in dis.get_instructions(function))
