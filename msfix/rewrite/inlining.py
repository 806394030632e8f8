"""Writing a function's body at the place of a call."""

import ast
from collections.abc import Mapping, Set

from ..analysis.control import names_bound, number, within, without_docstring
from ..errors import Refusal
from ..graph.calls import arguments
from ..graph.referents import External, Instance
from ..graph.scopes import DEFINITIONS, Binding, Class, Scope
from .editor import Rewrite
from .imports import Import
from .outline import Expansions, Part, outline
from .pieces import Block, Expression, Hole

_SPELLED_PACKAGES = ("mindspore", "numpy", "math")


class Inlining:
    """A callee in the caller's terms.

    `rebound` names the caller's variables that change while the body runs, and `early` the parameters that are read
    only before they do. `names` gives some of the callee's variables a name of the caller's choice. `setup` passes
    the arguments, and `changes` renames the body.
    """

    def __init__(
        self,
        rewrite: Rewrite,
        call: ast.Call,
        rebound: Set[str] = frozenset(),
        names: Mapping[str, str] | None = None,
        early: Set[str] = frozenset(),
    ) -> None:
        self.caller, self.call = rewrite, call
        self.callee = callee = rewrite.code.require_callee(call)
        self.reader = rewrite.at(callee)
        self.statements = without_docstring(callee.body)
        self.setup: Block = []
        self._rebound, self._early = rebound, early
        self._locals = dict(names or {})
        self._passed: dict[str, Expression] = {}
        self._check()
        self._pass_receiver()
        self._pass_arguments()
        self.changes: dict[ast.AST, Hole] = {
            name: new for name in callee.nodes(ast.Name) if (new := self._renamed(name)) != name.id
        }

    def copy(self, node: ast.expr | None) -> Expression:
        """One of the callee's expressions."""
        return self.reader.copy(node, self.changes)

    def body(self, expand: Expansions) -> list[Part]:
        """The callee's statements. They belong after `setup`."""
        return outline(self.reader, self.statements, expand, self.changes)

    def _check(self) -> None:
        callee = self.callee
        is_static = len(callee.decorators) == 1 and callee.is_decorated("staticmethod")
        if isinstance(callee.node, ast.AsyncFunctionDef) or (callee.decorators and not is_static):
            raise Refusal(f"`{callee.name}` has a decorator or is async")
        if within(callee.body, *DEFINITIONS, ast.Lambda, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom):
            raise Refusal(f"`{callee.name}` holds a definition, an import or a `global`")
        if any(not isinstance(each.node, ast.Name | ast.arg) for found in callee.bindings.values() for each in found):
            raise Refusal(f"`{callee.name}` binds a name in an `except` or a `case`")
        words = [node.attr for node in callee.nodes(ast.Attribute)] + [node.id for node in callee.nodes(ast.Name)]
        needs_class = "super" in words or any(word.startswith("__") and not word.endswith("__") for word in words)
        if needs_class and self.reader.code.owner is not self.caller.code.owner:
            raise Refusal(f"`{callee.name}` depends on the class that it is written in")

    # Arguments

    def _pass_receiver(self) -> None:
        code, callee, method = self.caller.code, self.callee, self.call.func
        if not callee.receiver:
            return
        if not isinstance(method, ast.Attribute) or method.attr != callee.name or not self._has_method(method.value):
            raise Refusal(f"`{callee.name}` is not called as a method of its own object")
        self._pass(callee.receiver, method.value, code.is_stable(method.value))

    def _has_method(self, owner: ast.expr) -> bool:
        code = self.caller.code
        makers = [each.maker if isinstance(each, Instance) else None for each in code.resolve(owner)]
        return all(isinstance(maker, Class) and self.callee.parent in code.names.lineage(maker) for maker in makers)

    def _pass_arguments(self) -> None:
        code, callee = self.caller.code, self.callee
        given = arguments(code.names, self.call, code.scope, callee)
        if given is None or callee.node.args.vararg or callee.node.args.kwarg:
            raise Refusal(f"the arguments of `{callee.name}` are passed with * or **")
        if names_bound(given.values()) & {name.id for name in within(given.values(), ast.Name) if _is_read(name)}:
            raise Refusal(f"an argument of `{callee.name}` assigns what another reads")
        for name, argument in given.items():
            self._pass(name, argument, number(argument) is not None or self._stays(argument))
        for name, default in callee.defaults.items():
            if name not in given:
                self._pass(name, self._default(default), is_fixed=True)

    def _stays(self, argument: ast.expr) -> bool:
        """Whether an argument may be read again wherever the callee uses it."""
        code = self.caller.code
        return isinstance(argument, ast.Name | ast.Attribute | ast.Constant) and code.is_stable(argument)

    def _default(self, default: ast.expr) -> Hole:
        if isinstance(default, ast.Constant) or number(default) is not None:
            return self.reader.copy(default)
        home = self.callee.parent or self.callee
        if isinstance(default, ast.Name) and self._is_bound_once(default.id, home.lookup(default.id)):
            return self._outer(default.id, home)
        raise Refusal(f"a default of `{self.callee.name}` is computed once, where it is defined")

    def _pass(self, parameter: str, argument: Hole, is_fixed: bool) -> None:
        is_kept = len(self.callee.bindings[parameter]) == 1 and parameter not in self._locals
        if is_fixed and is_kept and (parameter in self._early or not self._is_rebound(argument)):
            self._passed[parameter] = self.caller.copy(argument)
        else:
            self.setup += self.caller.statements("$name = $value", name=self._local(parameter), value=argument)

    def _is_rebound(self, argument: Hole) -> bool:
        return isinstance(argument, ast.AST) and any(name.id in self._rebound for name in within(argument, ast.Name))

    # Names

    def _renamed(self, name: ast.Name) -> Hole:
        callee = self.callee
        if callee.clause_binding(name):
            return self._local(name.id)
        if name.id in self._passed:
            return self._passed[name.id]
        return self._local(name.id) if name.id in callee.bindings else self._outer(name.id, callee)

    def _local(self, variable: str) -> str:
        if variable not in self._locals:
            is_ignored = variable == "_" and "_" not in self.caller.code.flow.reads | self.reader.code.flow.reads
            hints = variable, f"{self.callee.name.strip('_')}_{variable}"
            self._locals[variable] = "_" if is_ignored else self.caller.fresh(*hints)
        return self._locals[variable]

    def _outer(self, name: str, home: Scope) -> str:
        """How the caller writes a name that is not the callee's own."""
        code = self.caller.code
        theirs, ours = home.lookup(name), code.scope.lookup(name)
        meaning = list(dict.fromkeys(code.names.named(name, home)))
        if name in self._rebound and not _is_variable(ours):
            raise Refusal(f"`{name}` means something else in `{self.callee.name}` than it does here")
        if home.module is code.scope.module:
            if theirs is ours or not (theirs or ours):
                return name
        elif not theirs or self._is_bound_once(name, theirs):
            is_same = meaning == list(dict.fromkeys(code.names.named(name, code.scope))) and not _is_variable(ours)
            match meaning:
                # An `ops` that nothing binds is taken for MindSpore's too, and still needs its import.
                case [External(path) as outside] if _is_spelled(outside) and not (is_same and ours):
                    return self.caller.spell(path)
                case _ if is_same:
                    return name
        if theirs and not theirs[0].scope.parent and home.module is not code.scope.module:
            return self._from_module(name, theirs)
        raise Refusal(f"`{name}` means something else in `{self.callee.name}` than it does here")

    def _from_module(self, name: str, bindings: list[Binding]) -> str:
        """A global of the callee's file: through that module, which sees every change, or else by an import."""
        code = self.caller.code
        if isinstance(self.call.func, ast.Attribute) and code.resolve(self.call.func.value) == [self.callee.module]:
            return f"{ast.unparse(self.call.func.value)}.{name}"
        if not self._is_bound_once(name, bindings):
            raise Refusal(f"`{name}` may change in its own file, and an import would keep its first value")
        module = code.scope.module
        origins = [
            "." * statement.level + (statement.module or "")
            for statement in module.body
            if isinstance(statement, ast.ImportFrom)
            and code.names.project.imported(module, statement.module or "", statement.level) is self.callee.module
        ]
        if not origins or code.names.named(name, module) or self._local(name) != name:
            raise Refusal(f"`{name}` means something else in `{self.callee.name}` than it does here")
        self.caller.add(Import(origins[0], name))
        return name

    def _is_bound_once(self, name: str, bindings: list[Binding]) -> bool:
        if len(bindings) != 1:
            return False
        return (
            bool(bindings[0].scope.parent) or len(self.caller.code.names.global_stores(self.callee.module, name)) == 1
        )


def _is_read(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load)


def _is_variable(bindings: list[Binding]) -> bool:
    return any(binding.scope.parent for binding in bindings)


def _is_spelled(outside: External) -> bool:
    return outside.path.partition(".")[0] in _SPELLED_PACKAGES
