"""Writing a function's body at the place of a call."""

import ast

from ...analysis.control import names_bound, number, within, without_docstring
from ...errors import Refusal
from ...graph.calls import arguments
from ...graph.names import External
from ...graph.scopes import DEFINITIONS, Function, Scope
from ..imports import Import
from .editor import Rewrite
from .outline import Expansions, Part, outline


class Inlining:
    """A callee in the caller's terms. `rebound` names the caller's variables that change while the body runs."""

    def __init__(self, rewrite: Rewrite, call: ast.Call, callee: Function, rebound: set[str]) -> None:
        self.caller = rewrite
        self.callee = callee
        self.reader = rewrite.at(callee)
        self.setup: list[Part] = []
        self._rebound = rebound
        self._renamed: dict[str, str] = {}
        self._check()
        self._bind(call)
        self.changes: dict[ast.AST, str] = {}

    def _check(self) -> None:
        callee = self.callee
        if isinstance(callee.node, ast.AsyncFunctionDef) or (
            callee.decorators and not callee.is_decorated("staticmethod")
        ):
            raise Refusal(f"`{callee.name}` has a decorator or is async")
        if within(callee.body, *DEFINITIONS, ast.Lambda, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom):
            raise Refusal(f"`{callee.name}` holds a definition, an import or a `global`")
        is_private = any(
            node.attr.startswith("__") and not node.attr.endswith("__") for node in callee.nodes(ast.Attribute)
        )
        if callee.parent is not self.caller.code.owner and (
            is_private or any(n.id == "super" for n in callee.nodes(ast.Name))
        ):
            raise Refusal(f"`{callee.name}` depends on the class that it is written in")

    def _bind(self, call: ast.Call) -> None:
        code, callee = self.caller.code, self.callee
        given = arguments(code.names, call, code.scope, callee)
        if given is None or callee.node.args.vararg or callee.node.args.kwarg:
            raise Refusal(f"the arguments of `{callee.name}` are passed with * or **")
        if callee.receiver:
            if not isinstance(call.func, ast.Attribute) or not (
                code.own_attribute(call.func) or code.own_attribute(call.func.value)
            ):
                raise Refusal(f"`{callee.name}` is not called through `self`")
            self._renamed[callee.receiver] = self.caller.text(call.func.value)
        for name, argument in given.items():
            is_fixed = isinstance(argument, ast.Name) and argument.id not in self._rebound
            self._pass(name, self.caller.text(argument), is_fixed or isinstance(argument, ast.Constant))
        for name, default in callee.defaults.items():
            if name not in given:
                self._pass(name, self._default(default), True)

    def _default(self, default: ast.expr) -> str:
        if isinstance(default, ast.Constant) or number(default) is not None:
            return self.reader.source.segment(default)
        home = self.callee.parent or self.callee
        if isinstance(default, ast.Name) and len(home.lookup(default.id)) == 1:
            return self._outer(default.id, home)
        raise Refusal(f"a default of `{self.callee.name}` is computed once, where it is defined")

    def _pass(self, parameter: str, argument: str, is_fixed: bool) -> None:
        if is_fixed and len(self.callee.bindings[parameter]) == 1:
            self._renamed[parameter] = argument
        else:
            self.setup.append(f"{self.local(parameter)} = {argument}")

    def local(self, variable: str) -> str:
        if variable not in self._renamed:
            hints = (variable, f"{self.callee.name.strip('_')}_{variable}")
            self._renamed[variable] = (
                variable if variable == "_" and not self.caller.code.flow.reads.get("_") else self.caller.fresh(*hints)
            )
        return self._renamed[variable]

    def _outer(self, name: str, home: Scope) -> str:
        """How the caller writes a name that is not the callee's own."""
        code = self.caller.code
        theirs, ours = home.lookup(name), code.scope.lookup(name)
        if theirs is ours or not (theirs or ours):
            return name
        meaning = list(dict.fromkeys(code.names.named(name, home)))
        if meaning == list(dict.fromkeys(code.names.named(name, code.scope))) and ours and not ours[0].scope.parent:
            return name
        if len(meaning) == 1 and isinstance(meaning[0], External) and theirs and isinstance(theirs[0].node, ast.alias):
            return self.caller.spell(meaning[0].path)
        if not ours and len(theirs) == 1 and not theirs[0].scope.parent and (origin := self._imported_from()):
            self.caller.require(Import(origin, name))
            return name
        raise Refusal(f"`{name}` means something else in `{self.callee.name}` than it does here")

    def _imported_from(self) -> str:
        """The module name under which the caller's file imports from the callee's."""
        module, project = self.caller.code.scope.module, self.caller.code.names.project
        for statement in module.imports:
            if (
                isinstance(statement, ast.ImportFrom)
                and project.imported(module, statement.module or "", statement.level) is self.callee.module
            ):
                return "." * statement.level + (statement.module or "")
        return ""

    def body(self, expand: Expansions) -> list[Part]:
        """The renamed body. It belongs after `setup`, which passes the arguments."""
        callee = self.callee
        clause_names = names_bound(clause.target for clause in callee.nodes(ast.comprehension))
        for name in callee.nodes(ast.Name):
            is_own = name.id in callee.bindings and name.id not in callee.outer_names
            new = self.local(name.id) if is_own or name.id in clause_names else self._outer(name.id, callee)
            if name.id in clause_names and not new.isidentifier():
                raise Refusal(f"`{name.id}` has two meanings in `{callee.name}`")
            if new != name.id:
                self.changes[name] = new
        return outline(self.reader, without_docstring(callee.body), expand, self.changes)
