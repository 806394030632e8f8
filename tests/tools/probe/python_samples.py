"""Calls of Python's builtins and container methods, on each kind of operand that graph code gives them."""

import ast
import re

# The Tensors are inputs of the network, and the rest is built inside it.
OPERANDS = {
    "scalar": "scalar",
    "vector": "vector",
    "number": "3",
    "text": "'a b'",
    "numbers": "[3, 1, 2]",
    "tensors": "[scalar, scalar * 3, scalar * 2]",
    "row": "(3, 1, 2)",
    "tensor_row": "(scalar, scalar * 3, scalar * 2)",
    "options": "{'a': 1, 'b': 2}",
    "tensor_dict": "{'a': scalar, 'b': scalar * 2}",
}

# What each argument of a builtin stands for. A size is a number whose expression mentions a Tensor, which matters
# where the compiler hands the call's text to the interpreter.
_SORTS = {
    "Tensor": r"(scalar|vector)( \* 2)?",
    "size": r"vector.shape\[0]",
    "sizes": r"vector.shape|range\(vector.shape\[0]\)",
    "number": r"number( / 7)?|-?\d",
    "numbers": r"numbers|range\(number\)",
    "Tensors": r"tensors",
    "dict": r"options|tensor_dict",
    "text": r"text|'\w+'",
    "function": r"lambda .*",
}

_SEQUENCES = ("numbers", "tensors", "vector", "vector.shape")
_CONVERSIONS = ("number", "scalar", "vector.shape[0]")
_PAIRS = ("number, 2", "vector.shape[0], 2", "scalar, 2", "2, scalar", "scalar, scalar * 2")
BUILTINS = {
    "abs": ("number", "vector"),
    "all": _SEQUENCES,
    "any": _SEQUENCES,
    "bool": _CONVERSIONS,
    "dict": ("", "options", "tensor_dict", "a=number", "a=scalar", "zip(('a', 'b', 'c'), tensors)"),
    "divmod": _PAIRS,
    "enumerate": (*_SEQUENCES, "tensors, 1", "tensors, start=1"),
    "filter": ("lambda n: n > 1, numbers", "lambda t: t > 2, tensors"),
    "float": _CONVERSIONS,
    "getattr": ("vector, 'shape'", "vector, 'nothing', 1"),
    "hasattr": ("vector, 'shape'",),
    "int": _CONVERSIONS,
    "isinstance": ("vector, Tensor", "number, (int, float)"),
    "len": (*_SEQUENCES, "options", "text"),
    "list": ("", *_SEQUENCES, "options"),
    "map": ("lambda n: n * 2, numbers", "lambda t: t * 2, tensors"),
    "max": (*_SEQUENCES, *_PAIRS, "numbers, key=lambda n: -n", "numbers, default=0"),
    "min": (*_SEQUENCES, *_PAIRS, "numbers, key=lambda n: -n", "numbers, default=0"),
    "pow": _PAIRS,
    "range": ("number", "1, number", "number, 0, -1"),
    "repr": ("number",),
    "reversed": (*_SEQUENCES, "range(number)", "range(vector.shape[0])", "options"),
    "round": (*_CONVERSIONS, "number / 7, 2", "scalar, 2"),
    "slice": ("number", "1, number", "vector.shape[0]", "1, vector.shape[0]"),
    "sorted": (*_SEQUENCES, "numbers, reverse=True", "numbers, key=lambda n: -n", "options"),
    "str": ("number",),
    "sum": (*_SEQUENCES, "tensors, 1", "tensors, scalar"),
    "tuple": ("", *_SEQUENCES, "options"),
    "type": ("number", "vector"),
    "zip": ("numbers, tensors", "tensors, vector", "vector, vector"),
}

# For each type: a container of constants with one of its items, the same for Tensors, and the calls of its methods.
METHODS = {
    "list": (
        {"numbers": "1", "tensors": "scalar"},
        "append(ITEM); clear(); copy(); count(ITEM); extend([ITEM]); index(ITEM); insert(1, ITEM); pop(); pop(0); "
        "remove(ITEM); reverse(); sort()",
    ),
    "tuple": ({"row": "1", "tensor_row": "scalar"}, "count(ITEM); index(ITEM)"),
    "dict": (
        {"options": "5", "tensor_dict": "scalar * 5"},
        "clear(); copy(); get('a'); get('c', ITEM); items(); keys(); pop('a'); pop('c', ITEM); popitem(); "
        "setdefault('c', ITEM); update({'c': ITEM}); update(c=ITEM); values()",
    ),
    "str": (
        {"text": "'a'"},
        "count(ITEM); endswith(ITEM); find(ITEM); format(); index(ITEM); isdigit(); join([ITEM, ITEM]); lower(); "
        "lstrip(); replace(ITEM, 'c'); rstrip(); split(); startswith(ITEM); strip(); upper()",
    ),
}


def samples():
    """Yield the dotted name of what is called, and the call."""
    for name, argument_lists in BUILTINS.items():
        for arguments in argument_lists:
            yield f"builtins.{name}", f"{name}({arguments})"
    for owner, (receivers, calls) in METHODS.items():
        for call in calls.split("; "):
            for receiver, item in receivers.items():
                yield f"builtins.{owner}.{call.partition('(')[0]}", f"{receiver}.{call.replace('ITEM', item)}"


def form(call):
    """The sorts of a builtin's arguments, such as "Tensor, number". A method's call stays as it is."""
    tree = ast.parse(call, mode="eval").body
    if not isinstance(tree.func, ast.Name):
        return call
    texts = map(ast.unparse, tree.args)
    sorts = [next((sort for sort, shape in _SORTS.items() if re.fullmatch(shape, text)), "other") for text in texts]
    return ", ".join([*sorts, *(f"{each.arg}=" for each in tree.keywords)])
