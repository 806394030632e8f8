"""Who calls a function: its value is followed forward until it is called, dropped, or handed to unknown code."""

import ast
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from . import framework
from .calls import Call, readable_arguments
from .classes import class_of
from .index import Role
from .memo import remembered
from .names import Names
from .referents import External, Instance, is_none, made_by, may_be_anything
from .scopes import COMPREHENSIONS, DEFINITIONS, Class, Function, Module, Scope, Site, last_name

# Where a value lies in nested containers, from the outside in: a position in a tuple, or None for any item.
Nesting = tuple[int | None, ...]
MAX_NESTING = 3
# A value that passes through more expressions, or is returned to more calls, counts as handed to unknown code. Generic
# helpers would otherwise carry every value of a large project to every place.
MAX_STEPS = 200
MAX_RECEIVERS = 8

_INSPECTORS = framework.words(
    "bool callable dir hasattr id isinstance issubclass len print repr setattr str super type"
)
_COPIERS = framework.words("dict iter list reversed set sorted tuple OrderedDict CellList CellDict")
_CELL_READERS = framework.words("load_checkpoint load_param_into_net save_checkpoint")
_CONTAINER_WRITERS = framework.words("append clear extend insert keys remove reverse set_train to_float update")
_RUNNING_METHODS = framework.words("apply compile compile_and_run")
_CALL_METHODS = ("construct", "__call__")
_DROPPING = (ast.Expr, ast.Compare, ast.UnaryOp, ast.If, ast.While, ast.Assert, ast.FormattedValue, ast.Delete, ast.arg)


class Held(NamedTuple):
    """An expression that is the value, or holds it."""

    node: ast.AST
    scope: Scope
    nesting: Nesting = ()


class Escape(NamedTuple):
    """The value goes where it cannot be followed."""

    site: Site


class Decoration(NamedTuple):
    """The value is applied as a decorator."""

    definition: Scope


Use = Call | Escape | Decoration
Step = Held | Use


class Callers:
    """The calls of each function in the given files, in graph code or not."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.project = names.project
        self.memo = names.memo

    def of(self, function: Function) -> list[Call]:
        """The calls that may run a function. A method's include those on an object that could be anything."""
        return [use for use in self.uses(function) if isinstance(use, Call)]

    def escapes(self, function: Function) -> Site | None:
        """A place from which the function may be called in a way that `of` does not show."""
        for use in self.uses(function):
            if isinstance(use, Escape):
                return use.site
            if isinstance(use, Decoration):
                return _site_of(use.definition)
        return None

    @remembered
    def uses(self, function: Function) -> list[Use]:
        return self.follow(self._starts(function))

    def follow(self, starts: Iterable[Step]) -> list[Use]:
        """All that becomes of the value of some expressions."""
        steps = list(dict.fromkeys(starts))
        seen, allowance = set(steps), len(steps) + MAX_STEPS
        for number, held in enumerate(step for step in steps if isinstance(step, Held)):
            if number == allowance:
                steps.append(_lost(held))
                break
            for following in self._next(*held):
                if following not in seen:
                    seen.add(following)
                    steps.append(following)
        return [step for step in steps if not isinstance(step, Held)]

    def _starts(self, function: Function) -> Iterator[Step]:
        cls = function.parent
        assert cls
        if isinstance(function.node, ast.Lambda):
            yield Held(function.node, cls)
            return
        yield from self._decorated(function)
        if not isinstance(cls, Class):
            yield from self._readers(cls, function.name, ())
            return
        heirs = [
            each for each in (cls, *self.names.subclasses(cls)) if function in self.names.attribute(each, function.name)
        ]
        if function.name == "__init__":
            yield from (use for heir in heirs for use in self._class_uses(heir))
            yield from self._calls_from_subclasses(cls, function)
        elif function.name in _CALL_METHODS:
            yield from (use for heir in heirs for use in self._instance_uses(heir))
            yield from self._calls_from_subclasses(cls, function)
        elif function.name == "bprop" or (function.name.startswith("__") and function.name.endswith("__")):
            yield Escape(_site_of(function))
        else:
            yield from self._field_readers(cls, function.name, ())
            yield from self._readers(cls, function.name, ())

    def _decorated(self, definition: Function | Class) -> Iterator[Escape]:
        if not self.names.has_plain_decorators(definition):
            yield Escape(_site_of(definition))

    def _calls_from_subclasses(self, cls: Class, method: Function) -> Iterator[Held]:
        """`super().method` and `Base.method`."""
        relatives = (each for each in self.names.family(cls) if each is cls or each not in self.names.ancestry(cls))
        for scope in (scope for each in relatives for scope in each.scopes_mentioning(method.name)):
            for node, _ in scope.reads(method.name):
                if method in self.names.referents(node, scope):
                    yield Held(node, scope)

    @remembered
    def _class_uses(self, cls: Class) -> list[Use]:
        assert cls.parent
        starts = [*self._decorated(cls), *self._readers(cls.parent, cls.name, ())]
        return [*self.follow(starts), *(use for base in self.names.ancestry(cls) for use in self._made_within(base))]

    @remembered
    def _made_within(self, cls: Class) -> list[Use]:
        """What a class's own methods do with `cls`, `type(self)` and `self.__class__`."""
        starts: list[Step] = []
        for method in cls.methods:
            if method.receiver and method.is_decorated("classmethod"):
                starts += self._readers(method, method.receiver, ())
        for scope in cls.scopes_mentioning("__class__"):
            starts += (Held(node, scope) for node, owner in scope.reads("__class__") if scope.is_self(owner))
        for scope in cls.scopes_mentioning("type"):
            calls = (call for call in scope.nodes(ast.Call) if last_name(call.func) == "type" and len(call.args) == 1)
            starts += (Held(call, scope) for call in calls if scope.is_self(call.args[0]))
        return self.follow(starts)

    @remembered
    def _instance_uses(self, cls: Class) -> list[Use]:
        made = [Held(*use) if isinstance(use, Call) else use for use in self._class_uses(cls)]
        return [*self.follow(made), *(use for base in self.names.ancestry(cls) for use in self._self_uses(base))]

    @remembered
    def _self_uses(self, cls: Class) -> list[Use]:
        methods = (each for each in cls.methods if not each.is_decorated("classmethod"))
        return self.follow(step for each in methods if each.receiver for step in self._readers(each, each.receiver, ()))

    def _readers(self, home: Scope, name: str, nesting: Nesting) -> Iterator[Step]:
        """The places that read a variable."""
        for scope in home.scopes_mentioning(name):
            if scope.home_of(name) is home or (isinstance(home, Module) and not scope.home_of(name)):
                loads = (node for node in scope.names_spelled(name) if isinstance(node.ctx, ast.Load))
                yield from (Held(node, scope, nesting) for node in loads)
        if isinstance(home, Module):
            yield from self._global_readers(home, name, nesting)

    def _global_readers(self, module: Module, name: str, nesting: Nesting) -> Iterator[Step]:
        meaning = set(self.names.variable(module, name))
        for node, scope in self.names.mentions(name):
            if not meaning.isdisjoint(self.names.referents(node, scope)):
                yield Held(node, scope, nesting)
        for call, owners in self._reflections():
            modules = (owner for owner in owners if isinstance(owner, Module))
            if any(name in each.source.text or "*" in each.bindings for each in modules):
                found = (each for owner in owners for each in self.names.attribute(owner, name))
                if not meaning.isdisjoint(found):
                    yield Escape(call)

    @remembered
    def _reflections(self) -> list[tuple[Site, tuple[Module | Class, ...]]]:
        """Each `getattr` with a computed name, `eval` and `globals`, with the modules and classes it looks into."""
        found = []
        for site in self.project.reflections(Role.READ):
            match site.node:
                case ast.Call(ast.Name("getattr"), [owner, *_]):
                    owners = self.names.referents(owner, site.scope)
                    scopes = (each if isinstance(each, Module) else class_of(each) for each in owners)
                    if known := tuple(dict.fromkeys(filter(None, scopes))):
                        found.append((site, known))
                case ast.Call(ast.Name()):
                    found.append((site, (site.scope.module,)))
        return found

    def _field_readers(self, cls: Class | None, name: str, nesting: Nesting) -> Iterator[Step]:
        """The places that may read an attribute of an instance of a class, or else of an unknown object."""
        family = self.names.family(cls) if cls else []
        for scope in (scope for each in family for scope in each.scopes_mentioning(name)):
            yield from (Held(node, scope, nesting) for node, owner in scope.reads(name) if scope.is_self(owner))
        relatives = set(family)
        for site, classes in self._outside_readers(name):
            if not relatives.isdisjoint(classes):
                yield Held(*site, nesting)
        yield from self._uses_by_strangers(name, nesting)
        for call, owners in self._reflections():
            if not relatives.isdisjoint(owners):
                yield Held(*call, nesting)

    @remembered
    def _outside_readers(self, name: str) -> list[tuple[Site, tuple[Class | None, ...]]]:
        """Each `a.name`, with the classes that `a` may be of. None stands for any."""
        found: list[tuple[Site, tuple[Class | None, ...]]] = []
        for site in self.project.reads(name):
            owner = site.node.value if isinstance(site.node, ast.Attribute) else vars(site.node)["args"][0]
            if isinstance(owner, ast.Call) and last_name(owner.func) == "super":
                found.append((site, (site.scope.owner,)))
            else:
                owners = self.names.referents(owner, site.scope)
                classes = (class_of(each) for each in owners if class_of(each) or may_be_anything(each))
                found.append((site, tuple(dict.fromkeys(classes))))
        return found

    @remembered
    def _uses_by_strangers(self, name: str, nesting: Nesting) -> list[Use]:
        """What is done with `a.name` where `a` could be anything. So slight a lead is not followed further."""
        sites = (site for site, classes in self._outside_readers(name) if None in classes)
        return [use for site in sites for use in self._at_once(Held(*site, nesting))]

    def _at_once(self, held: Held) -> list[Use]:
        """The call of a value right where it is read. Any other use that keeps the value counts as an escape."""
        parent = held.scope.parent_of(held.node)
        if isinstance(parent, ast.Call) and parent.func is held.node:
            return [] if held.nesting else [Call(parent, held.scope)]
        if isinstance(parent, ast.Attribute):
            return [_lost(held)] if any(self._attribute(parent, held.scope, held.nesting)) else []
        return [] if isinstance(parent, _DROPPING) else [_lost(held)]

    @remembered
    def _receivers(self, function: Function) -> list[Use]:
        """The calls that get a function's result, as far as they name the function."""
        if function.name in _CALL_METHODS or function.name == "__init__":
            return [Escape(_site_of(function))]
        steps = self._starts(function)
        found = (use for step in steps for use in (self._at_once(step) if isinstance(step, Held) else [step]))
        uses = list(islice(found, MAX_RECEIVERS + 1))
        return uses if len(uses) <= MAX_RECEIVERS else [Escape(_site_of(function))]

    def _next(self, node: ast.AST, scope: Scope, nesting: Nesting) -> Iterable[Step]:
        """Where a value goes from one expression."""
        parent = scope.parent_of(node)
        lost = [Escape(Site(node, scope))] if isinstance(node, ast.expr) else []
        if len(nesting) > MAX_NESTING:
            return lost
        match parent:
            case ast.Attribute():
                return self._attribute(parent, scope, nesting)
            case ast.Call(function) if function is node:
                return [] if nesting else [Call(parent, scope)]
            case ast.Call() | ast.keyword():
                call = parent if isinstance(parent, ast.Call) else scope.parent_of(parent)
                return self._passed(call, node, scope, nesting) if isinstance(call, ast.Call) else lost
            case ast.Assign(targets):
                return [step for target in targets for step in self._assigned(target, scope, nesting)]
            case ast.AnnAssign(target, _, value) | ast.AugAssign(target, _, value):
                return self._assigned(target, scope, nesting) if value is node else []
            case ast.NamedExpr(target):
                return [Held(parent, scope, nesting), *self._assigned(target, scope, nesting)]
            case ast.For(target, source) | ast.comprehension(target, source):
                return self._assigned(target, scope, nesting[1:]) if source is node else []
            case ast.Subscript(whole, index, ast.Load()) if whole is node:
                return _item(parent, index, scope, nesting)
            case ast.Subscript(whole):
                return [] if whole is node or self._is_annotation(parent, scope) else lost
            case ast.Tuple(parts) if not any(isinstance(part, ast.Starred) for part in parts):
                return [Held(parent, scope, (next(n for n, part in enumerate(parts) if part is node), *nesting))]
            case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
                return [Held(parent, scope, (None, *nesting))]
            case _ if isinstance(parent, COMPREHENSIONS):
                return [Held(parent, scope, (None, *nesting))]
            case ast.IfExp(test) if test is node:
                return []
            case ast.IfExp() | ast.BoolOp():
                return [Held(parent, scope, nesting)]
            case ast.BinOp():
                return [Held(parent, scope, (None, *nesting[1:]))] if nesting else []
            case ast.Starred():
                return [Held(parent, scope, nesting[1:])]
            case ast.Return() | ast.Lambda() if isinstance(scope, Function):
                return [Held(*use, nesting) if isinstance(use, Call) else use for use in self._receivers(scope)]
            case ast.arguments():
                return self._default(node, scope, nesting)
            case _ if isinstance(parent, DEFINITIONS):
                return [Decoration(scope.child(parent))] if node in parent.decorator_list else []
        return [] if isinstance(parent, _DROPPING) else lost

    @staticmethod
    def _is_annotation(node: ast.AST, scope: Scope) -> bool:
        around = [node, *scope.ancestors(node)]
        annotations = {getattr(each, field, None) for each in around for field in ("annotation", "returns")}
        return not annotations.isdisjoint(around)

    def _attribute(self, read: ast.Attribute, scope: Scope, nesting: Nesting) -> Iterable[Step]:
        call = scope.parent_of(read)
        if not nesting:
            if read.attr in _CALL_METHODS:
                return [Held(read, scope)]
            if read.attr in framework.GIVE_SELF and isinstance(call, ast.Call):
                return [Held(call, scope)]
            is_lost = read.attr in _RUNNING_METHODS and isinstance(call, ast.Call) and call.func is read
            return [Escape(Site(read, scope))] if is_lost else []
        if read.attr in _CONTAINER_WRITERS:
            return []
        inner = nesting[1:]
        results = {"get": inner, "pop": inner, "copy": nesting, "values": nesting, "items": (None, 1, *inner)}
        if isinstance(call, ast.Call) and read.attr in results:
            return [Held(call, scope, results[read.attr])]
        return [Escape(Site(read, scope))]

    def _assigned(self, target: ast.expr, scope: Scope, nesting: Nesting) -> Iterator[Step]:
        match target:
            case ast.Name(name):
                home = scope if scope.clause_binding(target) else scope.home_of(name) or scope.module
                if isinstance(home, Class):
                    yield from self._field_readers(home, name, nesting)
                if scope.clause_binding(target):
                    yield from _clause_readers(target, scope, nesting)
                else:
                    yield from self._readers(home, name, nesting)
            case ast.Attribute(owner, name):
                for each in self.names.referents(owner, scope):
                    if cls := class_of(each):
                        yield from self._field_readers(cls, name, nesting)
                    elif not is_none(each):
                        yield Escape(Site(target, scope))
            case ast.Subscript(container):
                yield from self._put(container, scope, (None, *nesting))
            case ast.Tuple(parts) | ast.List(parts):
                is_exact = nesting and nesting[0] is not None and not any(isinstance(p, ast.Starred) for p in parts)
                for number, part in enumerate(parts):
                    if not is_exact or number == nesting[0]:
                        yield from self._assigned(part, scope, nesting[1:])
            case ast.Starred(rest):
                yield from self._assigned(rest, scope, (None, *nesting))

    def _put(self, container: ast.expr, scope: Scope, nesting: Nesting) -> Iterator[Step]:
        """The value is put into a container, which is followed only if it was made under this very name."""
        made = self.names.referents(container, scope)
        is_own = not any(may_be_anything(each) and _last_word(made_by(each)) not in _COPIERS for each in made)
        is_plain = all(_last_word(made_by(each)) in ("", *_COPIERS) and not class_of(each) for each in made)
        if is_own and is_plain and isinstance(container, ast.Name | ast.Attribute):
            yield from self._assigned(container, scope, nesting)
            for each in made:  # The container may have other names.
                node = each.call if isinstance(each, Instance) else getattr(each, "node", None)
                if node and not isinstance(each, External | Scope):
                    yield Held(node, each.scope, nesting)
        else:
            yield Escape(Site(container, scope))

    def _default(self, node: ast.AST, scope: Scope, nesting: Nesting) -> Iterator[Step]:
        definition = scope.parent_of(scope.parent_of(node))
        assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        function = scope.child(definition)
        assert isinstance(function, Function)
        for name, default in function.defaults.items():
            if default is node:
                yield from self._readers(function, name, nesting)

    def _passed(self, call: ast.Call, argument: ast.AST, scope: Scope, nesting: Nesting) -> Iterator[Step]:
        """Where a value goes that is an argument of a call."""
        lost = Escape(Site(call, scope))
        if self.names.wrapped(call, scope) is argument:
            yield Held(call, scope, nesting)
            return
        if name := self.names.external(call.func, scope):
            yield from _passed_outside(name, call, argument, scope, nesting)
            return
        if any(made_by(each).startswith("mindspore.ops.") for each in self.names.referents(call.func, scope)):
            yield lost
            return
        functions = self.names.callees(call, scope)
        match call.func:
            case ast.Attribute(container, "append" | "insert" | "add") if not functions:
                yield from self._put(container, scope, (None, *nesting))
                return
            case ast.Attribute(container, "extend" | "update") if not functions and nesting:
                yield from self._put(container, scope, (None, *nesting[1:]))
                return
        callees = (each for each in self.names.referents(call.func, scope) if not is_none(each))
        if not functions or not all(isinstance(each, Function) or class_of(each) for each in callees):
            yield lost
        for function in functions:
            bound = readable_arguments(self.names, call, scope, function)
            if parameter := next((name for name, value in bound.items() if value is argument), None):
                yield from self._decorated(function)
                yield from self._readers(function, parameter, nesting)
            elif not (scope.is_self(argument) and function.receiver and argument is next(iter(call.args), None)):
                yield lost


def _passed_outside(name: str, call: ast.Call, argument: ast.AST, scope: Scope, nesting: Nesting) -> list[Step]:
    word, position = _last_word(name), next((n for n, each in enumerate(call.args) if each is argument), None)
    is_builtin = name.startswith("builtins.")
    if is_builtin and word == "getattr":
        return [] if position == 0 else [Held(call, scope, nesting)]
    if is_builtin and word in _INSPECTORS and (word != "setattr" or position == 0):
        return []
    if name.startswith("mindspore.") and word in _CELL_READERS:
        return []
    if nesting and position is not None:
        if word in _COPIERS:
            return [Held(call, scope, (None, *nesting[1:]))]
        if is_builtin and word in ("enumerate", "zip"):
            return [Held(call, scope, (None, 1 if word == "enumerate" else position, *nesting[1:]))]
    return [Escape(Site(call, scope))]


def _item(subscript: ast.expr, index: ast.expr, scope: Scope, nesting: Nesting) -> list[Step]:
    match index, nesting:
        case _, ():
            return []
        case ast.Slice(), _:
            return [Held(subscript, scope, (None, *nesting[1:]))]
        case ast.Constant(int(number)), (int(position), *_) if number != position:
            return []
    return [Held(subscript, scope, nesting[1:])]


def _clause_readers(target: ast.Name, scope: Scope, nesting: Nesting) -> Iterator[Held]:
    """The places that read a comprehension's variable."""
    clause = scope.clause_binding(target)
    assert clause
    comprehension = scope.parent_of(clause)
    for inner in (scope, *(each for each in scope.lambdas if each.node in set(ast.walk(comprehension)))):
        for node in inner.nodes(ast.Name):
            is_read = node.id == target.id and isinstance(node.ctx, ast.Load)
            if is_read and (inner is not scope or scope.clause_binding(node) is clause):
                yield Held(node, inner, nesting)


def _lost(held: Held) -> Escape:
    assert isinstance(held.node, ast.expr)
    return Escape(Site(held.node, held.scope))


def _site_of(definition: Scope) -> Site:
    assert definition.parent and not isinstance(definition.node, ast.Module)
    return Site(definition.node, definition.parent)


def _last_word(name: str) -> str:
    return name.rpartition(".")[2]
