"""What an expression refers to, by its bindings, across the project's files."""

import ast
import builtins
from collections.abc import Iterable

from . import framework
from .classes import Classes
from .filling import additions
from .memo import remembered
from .referents import Expression, External, Instance, Referent, is_none, made_by
from .scopes import DEFINITIONS, Binding, Class, Function, Module, Scope, Site, last_name

__all__ = ["Expression", "External", "Instance", "Names", "Referent", "made_by"]

# No real name has more parts. Without a bound, `path = path.parent` would go on for ever.
MAX_DOTS = 8
_DISPLAYS = (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp)


class Names(Classes):
    """Resolution ignores the order of statements: a name refers to all that it is ever bound to.

    Each alternative that cannot be read stays in the answer as an Expression. Parameters and the results of the
    project's functions are such; `Tracer` looks into those.
    """

    def resolve(self, node: ast.AST, scope: Scope) -> list[Referent]:
        return self.referents(node, scope) or [Expression(node, scope)]

    def external(self, node: ast.AST, scope: Scope) -> str:
        """The canonical name of the one outside thing that an expression is, or ""."""
        return _the_one(each.name if isinstance(each, External) else "" for each in self.referents(node, scope))

    def operation(self, call: ast.Call, scope: Scope) -> str:
        """The MindSpore function, Primitive or layer that a call runs, as `framework.operation` spells it, or ""."""
        callees = self.referents(call.func, scope)
        return _the_one(framework.operation(c.name if isinstance(c, External) else made_by(c)) for c in callees)

    def referents(self, node: ast.AST, scope: Scope) -> list[Referent]:
        """Like `resolve`, but empty for a name that is only ever bound to itself."""
        found: list[Referent] = []
        if isinstance(node, ast.Name):
            if clause := scope.clause_binding(node):
                found = self.elements(clause.iter, node, scope) if isinstance(clause.target, ast.Name) else []
            elif home := scope.home_of(node.id):
                return self.variable(home, node.id)
            else:
                found = self._unbound(scope.module, node.id)
        elif isinstance(node, ast.Attribute):
            return self._read(node, node.value, node.attr, scope)
        elif isinstance(node, ast.Call):
            return self._result(node, scope)
        elif isinstance(node, ast.Lambda):
            return [scope.child(node)]
        elif isinstance(node, ast.IfExp | ast.BoolOp):
            choices = node.values if isinstance(node, ast.BoolOp) else (node.body, node.orelse)
            return _distinct(each for choice in choices for each in self.referents(choice, scope))
        elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
            return self.elements(node.value, node, scope)
        return found or [Expression(node, scope)]

    def named(self, name: str, scope: Scope) -> list[Referent]:
        home = scope.home_of(name)
        return self.variable(home, name) if home else self._unbound(scope.module, name)

    @remembered
    def variable(self, home: Scope, name: str) -> list[Referent]:
        """What one variable of a scope may hold."""
        return self.bound(self.global_stores(home, name) if isinstance(home, Module) else home.bindings[name])

    @remembered
    def _unbound(self, module: Module, name: str) -> list[Referent]:
        if found := self._starred(module, name) or self.variable(module, name):
            return found
        if hasattr(builtins, name):
            return [External(f"builtins.{name}")]
        return [External(framework.SNIPPET_NAMES[name])] if name in framework.SNIPPET_NAMES else []

    def bound(self, bindings: Iterable[Binding]) -> list[Referent]:
        return _distinct(referent for binding in bindings for referent in self._bound(binding))

    def _bound(self, binding: Binding) -> list[Referent]:
        node, statement, value, scope = binding
        if value:
            return self.referents(value, scope)
        if isinstance(node, ast.arg):
            is_receiver = isinstance(scope, Function) and node.arg == scope.receiver
            if is_receiver and isinstance(scope.parent, Class):
                return [Instance(scope.parent, None, scope.parent)]
        elif isinstance(node, DEFINITIONS):
            defined = scope.child(node)
            is_replaced = isinstance(defined, Function) and not self.has_plain_decorators(defined)
            return [defined, Expression(node, scope)] if is_replaced else [defined]
        elif isinstance(node, ast.alias) and isinstance(statement, ast.Import | ast.ImportFrom):
            return self._imported(node, statement, scope.module) or [Expression(node, scope)]
        elif isinstance(statement, ast.For) and statement.target is node:
            return self.elements(statement.iter, node, scope)
        return [Expression(node, scope)]

    def _imported(self, alias: ast.alias, statement: ast.Import | ast.ImportFrom, module: Module) -> list[Referent]:
        if isinstance(statement, ast.Import):
            dotted = alias.name if alias.asname else alias.name.partition(".")[0]
            return [self.project.imported(module, dotted) or External(dotted)]
        origin = self.project.imported(module, statement.module or "", statement.level)
        if origin is module and (inner := self._submodule(module, alias.name)):
            return [inner]
        return self.attribute(origin or External("." * statement.level + (statement.module or "")), alias.name)

    def _submodule(self, package: Module, name: str) -> Module | None:
        return self.project.imported(package, name, 1) if package.name == "__init__" else None

    def star_imported(self, module: Module) -> list[Module]:
        """The modules whose names `import *` brings into one, also by way of another."""
        found = [module]
        for each in found:
            statements = (binding.statement for binding in each.bindings.get("*", ()))
            stars = (star for star in statements if isinstance(star, ast.ImportFrom))
            origins = (self.project.imported(each, star.module or "", star.level) for star in stars)
            found += [origin for origin in origins if origin and origin not in found]
        return found[1:]

    @remembered
    def _starred(self, module: Module, name: str) -> list[Referent]:
        for binding in reversed(module.bindings.get("*", [])):
            assert isinstance(binding.statement, ast.ImportFrom)
            dotted = binding.statement.module or ""
            if origin := self.project.imported(module, dotted, binding.statement.level):
                if found := self.variable(origin, name) if name in origin.bindings else self._starred(origin, name):
                    return found
            elif dotted.startswith("mindspore") and not hasattr(builtins, name):
                return [External(framework.SNIPPET_NAMES.get(name, f"{dotted}.{name}"))]
        return []

    def _read(self, node: ast.expr, owner: ast.expr, name: str, scope: Scope) -> list[Referent]:
        if isinstance(owner, ast.Call) and last_name(owner.func) == "super" and scope.owner:
            return self._above(scope.owner, name) or [Expression(node, scope)]
        found: list[Referent] = []
        is_unread = False
        owners = self.referents(owner, scope)
        for each in owners:
            if attribute := type(each) is not Expression and self.attribute(each, name):
                found += attribute
            elif not is_unread:
                is_unread = not is_none(each)
        if is_unread or (owners and not found):
            found.append(Expression(node, scope))
        return found if len(found) == 1 else _distinct(found)

    def attribute(self, owner: Referent, name: str) -> list[Referent]:
        if isinstance(owner, External):
            return [External(f"{owner.path}.{name}")] if owner.path.count(".") < MAX_DOTS else []
        if isinstance(owner, Instance):
            return self._member(owner.maker, name, not owner.call) if isinstance(owner.maker, Class) else []
        if isinstance(owner, Class):
            return self._class_member(owner, name)
        if not isinstance(owner, Module):
            return []
        if name in owner.bindings:
            return self.variable(owner, name)
        inner = self._submodule(owner, name)
        return [inner] if inner else self._starred(owner, name)

    @remembered
    def _class_member(self, cls: Class, name: str) -> list[Referent]:
        ancestry = self.ancestry(cls)
        stores = (each for each in self.outside_stores(name) if each.is_on(ancestry))
        patches = [each.binding for each in stores if any(base in each.owners for base in ancestry)]
        return self.bound([*_inherited(ancestry, name), *patches])

    @remembered
    def _member(self, cls: Class, name: str, with_subclasses: bool) -> list[Referent]:
        """An attribute of an instance. That of `self` may come from a subclass or its mixins too."""
        stores: list[Binding] = []
        for each in (cls, *self.subclasses(cls)) if with_subclasses else (cls,):
            stores += self.field_bindings(each, name) + _inherited(self.ancestry(each), name)
        relatives = self.family(cls) if with_subclasses else self.ancestry(cls)
        stores += (each.binding for each in self.outside_stores(name) if each.is_on(relatives))
        return self.bound(dict.fromkeys(stores))

    @remembered
    def _above(self, cls: Class, name: str) -> list[Referent]:
        """`super().name`. A subclass may put a mixin between a class and its bases."""
        ancestries = map(self.ancestry, (cls, *self.subclasses(cls)))
        above = (each[each.index(cls) + 1 :] for each in ancestries if cls in each)
        return self.bound(dict.fromkeys(store for bases in above for store in _inherited(bases, name)))

    def _result(self, call: ast.Call, scope: Scope) -> list[Referent]:
        match call:
            case ast.Call(ast.Attribute(owner, method)) if method in framework.GIVE_SELF:
                if not self.external(owner, scope):
                    return self.referents(owner, scope)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *default]):
                defaults = (each for node in default for each in self.referents(node, scope))
                return _distinct([*self._read(call, owner, name, scope), *defaults])
        callees = self.referents(call.func, scope)
        if any(map(_keeps_inputs, callees)) and (wrapped := first_function(call)):
            gradient = [Expression(call, scope)] if any(map(_is_gradient, callees)) else []
            return [*self.referents(wrapped, scope), *gradient]
        made: list[Referent] = [Instance(each, call, scope) for each in callees if isinstance(each, Class | External)]
        if len(made) < len(callees) and not (made and len(made) + sum(map(is_none, callees)) == len(callees)):
            made.append(Expression(call, scope))
        return made

    def wrapped(self, call: ast.Call, scope: Scope) -> ast.expr | None:
        """The function or Cell that this call hands to `grad`, a GradOperation or `jit`."""
        return first_function(call) if any(map(_keeps_inputs, self.referents(call.func, scope))) else None

    def differentiates(self, call: ast.Call, scope: Scope) -> bool:
        return any(map(_is_gradient, self.referents(call.func, scope)))

    def elements(self, container: ast.expr, node: ast.AST, scope: Scope) -> list[Referent]:
        """What `node`, an item of a container, refers to."""
        held = [self.contents(each) for each in self.referents(container, scope)]
        unread = [] if all(held) else [Expression(node, scope)]
        return _distinct([*(element for elements in held for element in elements), *unread])

    def contents(self, container: Referent) -> list[Referent]:
        """What a display or CellList holds, with what is put into it later."""
        if isinstance(container, Expression) and isinstance(container.node, _DISPLAYS):
            return self._held(container.scope, container.node)
        if isinstance(container, Instance) and container.call and made_by(container) in framework.CONTAINERS:
            return self._held(container.scope, container.call)
        return []

    @remembered
    def _held(self, scope: Scope, container: ast.expr) -> list[Referent]:
        held: list[Referent] = []
        match container:
            case ast.Call(_, copied, keywords):
                parts = [keyword.value for keyword in keywords if keyword.arg not in (None, "auto_prefix")]
                held += (each for node in copied for each in self.elements(node, container, scope))
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                pass
            case ast.ListComp(part) | ast.DictComp(_, part):
                parts = [part]
        held += (each for part in parts for each in self.referents(part, scope))
        return _distinct([*held, *additions(self, container, scope)])

    def callees(self, call: ast.Call, scope: Scope) -> list[Function]:
        """The project's functions that a call may run. Calling a Cell runs its `construct`."""
        found: list[Referent] = []
        for callee in self.referents(call.func, scope):
            if isinstance(callee, Instance):
                found += self.attribute(callee, "__call__") or self.attribute(callee, "construct")
            elif isinstance(callee, Class):
                found += self.attribute(callee, "__init__")
            else:
                found.append(callee)
        return [function for function in dict.fromkeys(found) if isinstance(function, Function)]

    @remembered
    def decorators(self, definition: Function | Class) -> list[str]:
        """The canonical names of the decorators of a function or class, called or not."""
        targets = (each.func if isinstance(each, ast.Call) else each for each in definition.decorators)
        return [self.external(target, definition.parent or definition) or last_name(target) for target in targets]

    def has_plain_decorators(self, definition: Function | Class) -> bool:
        """Whether a definition's name means just that definition, and nobody else is given it."""
        return not definition.decorators or framework.PLAIN_DECORATORS.issuperset(self.decorators(definition))

    @remembered
    def mentions(self, word: str) -> list[Site]:
        """The places in the given files that may read another module's global `word`, under whatever name."""
        found = list(self.project.reads(word))
        for module in self.project.importers(word):
            found += (site for site in module.mentions(word) if isinstance(site.node, ast.Name))
            for alias in module.import_aliases(word):
                found += [*module.mentions(alias), *self.mentions(alias)]
        return [site for site in dict.fromkeys(found) if not isinstance(getattr(site.node, "ctx", None), ast.Store)]


def first_function(call: ast.Call) -> ast.expr | None:
    """The argument in which `jit`, `grad` and their like take the function."""
    by_keyword = (keyword.value for keyword in call.keywords if keyword.arg in framework.FUNCTION_KEYWORDS)
    return next(iter(call.args), None) or next(by_keyword, None)


def _is_gradient(callee: Referent) -> bool:
    if isinstance(callee, External):
        return callee.name in framework.GRADIENT_FUNCTIONS
    return made_by(callee) == framework.GRADIENT_OPERATION


def _keeps_inputs(callee: Referent) -> bool:
    """Whether calling this gives a function with the inputs of its argument: `grad`, `jit` or `jit(...)`."""
    if isinstance(callee, Expression):
        return False
    return _is_gradient(callee) or (callee.name if isinstance(callee, External) else made_by(callee)) in framework.JIT


def _inherited(ancestry: list[Class], name: str) -> list[Binding]:
    return next((base.bindings[name] for base in ancestry if name in base.bindings), [])


def _distinct(referents: Iterable[Referent]) -> list[Referent]:
    return list(dict.fromkeys(referents))


def _the_one(names: Iterable[str]) -> str:
    distinct = set(names)
    return distinct.pop() if len(distinct) == 1 else ""
