"""`getattr(self, "cache", cache)` becomes `self.cache if hasattr(self, "cache") else cache`.

The compiler stumbles over a default that is an argument given by keyword, once a branch or a loop lies before it.
"""

import ast
from collections.abc import Iterator
from functools import partial
from keyword import iskeyword

from msfix.analysis.control import position
from msfix.analysis.survey import Survey
from msfix.compilers import Compiler
from msfix.errors import Refusal
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem

from .measured import calls


def check(call: ast.Call, code: Survey) -> Iterator[Problem]:
    match call.args:
        case [owner, ast.Constant(str(name)), ast.Name() as default] if calls(code, call, "getattr"):
            is_argument = any(isinstance(binding.node, ast.arg) for binding in code.flow.reaching(default))
            if is_argument and any(position(each) < position(call) for each in code.nodes(ast.If, ast.For, ast.While)):
                message = f"This `getattr` fails to compile where `{default.id}` is given by keyword."
                yield Problem(call, message, partial(fix, call, owner, name))


def fix(call: ast.Call, owner: ast.expr, name: str, rewrite: Rewrite) -> None:
    if not name.isidentifier() or iskeyword(name) or name.startswith("__"):
        raise Refusal(f"`{name}` cannot be written after a dot")
    rewrite.code.require_pure(owner)
    if rewrite.code.names.methods_named(name):
        rewrite.code.assume(f"If `{name}` is a property, it now runs twice.")
    template = f"$owner.{name} if hasattr($owner, $name) else $default"
    rewrite.replace(call, template, owner=owner, name=call.args[1], default=call.args[2])


PATTERN = Pattern(
    triggers=(ast.Call,),
    check=check,
    advice="Test for the attribute with `hasattr`.",
    fails=Compiler(0),
    warns=Compiler.NEW,
    messages=(r"Forward orig_node to different func_graph.*getattr",),
)
