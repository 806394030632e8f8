"""Code with named holes, such as `$items = $items[1:]`. Each template is read once."""

import ast
import builtins
import keyword
import re
from enum import Enum, auto
from functools import lru_cache
from textwrap import dedent
from typing import NamedTuple

from .precedence import Level, level_of, needed

_PACKAGES = ("mindspore", "numpy", "math")
_PARTS = re.compile(r"""\$\w+|"[^"\n]*"|(?<![\w.])[A-Za-z_]\w*+(?:\.\w+)*+(?!=[^=])""")


class Place(Enum):
    """Where a hole stands, which decides what becomes of a list in it."""

    EXPRESSION = auto()
    LISTED = auto()
    STATEMENT = auto()
    BOUND = auto()


class Slot(NamedTuple):
    """One use of a hole (`$name`), of an outside name (`mindspore.ops.abs`, `builtins.len`) or of a string."""

    word: str
    place: Place
    level: Level


class Template(NamedTuple):
    # Python, in which each slot is a name of its own.
    text: str
    slots: dict[str, Slot]
    level: Level


@lru_cache(maxsize=512)
def read(template: str) -> Template:
    words: dict[str, str] = {}

    def slot(match: re.Match[str]) -> str:
        word, root = match[0], match[0].partition(".")[0]
        if hasattr(builtins, root) and not keyword.iskeyword(root) and root != "_":
            word = f"builtins.{word}"
        elif word[0] not in '$"' and root not in _PACKAGES:
            return word
        words[name := f"_msfix_slot_{len(words)}"] = word
        return name

    text = _PARTS.sub(slot, dedent(template).strip())
    tree = ast.parse(text)
    slots = {name: Slot(word, Place.EXPRESSION, Level.ATOM) for name, word in words.items()}
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            name = node.id if isinstance(node, ast.Name) else node.arg if isinstance(node, ast.arg) else ""
            if name in words:
                slots[name] = Slot(words[name], _place(node, parent), needed(node, parent))
    return Template(text, slots, level_of(getattr(tree.body[0], "value", tree)))


def _place(node: ast.AST, parent: ast.AST) -> Place:
    match parent:
        case ast.Call(_, listed) | ast.Tuple(listed) | ast.List(listed) if node in listed:
            return Place.LISTED
        case ast.arguments():
            return Place.LISTED
        case ast.Expr():
            return Place.STATEMENT
        case ast.Slice():
            return Place.BOUND
    return Place.EXPRESSION
