"""One look at the code: run every pattern over the graph code of some files."""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.facts import Facts
from ..analysis.proof import Proof
from ..analysis.survey import Survey
from ..compilers import Compiler
from ..errors import Refusal
from ..graph.scopes import Function, Scope
from ..rewrite.building import outermost_function
from ..rewrite.editor import Patch, Rewrite
from ..rewrite.imports import requirement_edits
from ..rule import Pattern, Problem, Rule
from ..settings import Settings
from . import places
from .findings import Finding
from .registry import patterns_by_trigger
from .suppression import Suppressions

SettingsOf = Callable[[Path], Settings]
# An outermost function or a class, by what stays the same when its file is rewritten.
Address = tuple[Path, str]


def address(scope: Scope) -> Address:
    return scope.module.path, outermost_function(scope).qualified_name


@dataclass(eq=False)
class Case:
    """A problem that is to be reported. Its fix is worked out only when its finding is asked for."""

    rule: Rule
    pattern: Pattern
    problem: Problem
    scope: Scope
    # Whether the target is known to fail on it, and is certain to compile this code.
    is_certain: bool

    @property
    def advice(self) -> str:
        return self.problem.advice or self.pattern.advice

    @property
    def span(self) -> tuple[int, int]:
        return places.reported_span(self.scope, self.problem.node)


class Inspection:
    """The cases in `paths`, or in those of their functions that `focus` names.

    A rule that raises is named in `failures`, and costs only its own file.
    """

    def __init__(
        self, facts: Facts, paths: Iterable[Path], settings_of: SettingsOf, focus: Collection[Address] = ()
    ) -> None:
        self.graph = facts.graph
        self.cases: dict[Path, list[Case]] = {path: [] for path in paths}
        self.failures: dict[Path, str] = {}
        self.functions: Counter[Path] = Counter()
        self._settings_of = settings_of
        self._facts = facts
        self._findings: dict[Case, Finding] = {}
        self._suppressions: dict[Path, Suppressions] = {}
        self._reserved: dict[tuple[Scope, str], set[str]] = {}
        self._seen: set[tuple[ast.AST, str]] = set()
        for scope in self._subjects():
            if not focus or address(scope) in focus:
                self._inspect(scope)
        for cases in self.cases.values():
            cases.sort(key=lambda case: (case.span, case.rule.name))

    def findings(self, path: Path) -> list[Finding]:
        return list(map(self.finding, self.cases[path]))

    def _subjects(self) -> Iterator[Scope]:
        """The graph functions of the files, and each Cell that may have a finding in them: in its body or a base's."""
        yield from (function for function in self.graph.references if function.module.path in self.cases)
        for cell in self.graph.entries.cells:
            if any(base.module.path in self.cases for base in self.graph.names.ancestry(cell)):
                yield cell

    def _inspect(self, scope: Scope) -> None:
        """Hand each node of a function, or a Cell as a whole, to the patterns that it triggers."""
        self.functions[scope.module.path] += isinstance(scope, Function)
        if isinstance(scope, Function) and scope.is_generator and scope not in self.graph.entries.functions:
            return  # Its body is checked where it ends up, in its consumer.
        settings = self._settings_of(scope.module.path)
        target = settings.compiler | Compiler.STRICT if self.graph.is_strict(scope) else settings.compiler
        code = Survey(self._facts, scope)
        code.target = target
        for nodes, patterns in _triggered(scope, settings, target):
            for rule, pattern in patterns:
                try:
                    for node in nodes:
                        for problem in pattern.check(node, code):
                            self._take(rule, pattern, problem, problem.scope or scope, target)
                except Exception as error:
                    self._fail(rule, scope, error)

    def _fail(self, rule: Rule, scope: Scope, error: Exception) -> None:
        cause = "the code is nested too deeply" if isinstance(error, RecursionError) else repr(error)
        self.failures.setdefault(scope.module.path, f"rule {rule.name} failed on {scope.qualified_name}: {cause}")

    def _take(self, rule: Rule, pattern: Pattern, problem: Problem, scope: Scope, target: Compiler) -> None:
        if problem.fails is None:
            fails, warns = pattern.fails, problem.warns or pattern.warns
        else:
            fails, warns = problem.fails, problem.warns
        if not rule.every_target and not (fails | warns) & target:
            return
        path = scope.module.path
        if path not in self.cases or (problem.node, rule.name) in self._seen or self._is_silenced(rule, problem, scope):
            return
        self._seen.add((problem.node, rule.name))
        is_compiled = (
            not isinstance(scope, Function) or scope not in self.graph or self.graph.is_compiled(scope, target)
        )
        self.cases[path].append(Case(rule, pattern, problem, scope, bool(fails & target) and is_compiled))

    def _is_silenced(self, rule: Rule, problem: Problem, scope: Scope) -> bool:
        module = scope.module
        if module.path not in self._suppressions:
            self._suppressions[module.path] = Suppressions(module.source)
        suppressions = self._suppressions[module.path]
        return bool(suppressions) and suppressions.silence(rule.name, places.governing_lines(scope, problem.node))

    def finding(self, case: Case) -> Finding:
        if case not in self._findings:
            self._findings[case] = self._finding(case)
        return self._findings[case]

    def withdraw(self, case: Case, reason: Refusal) -> None:
        """Take back a fix that has failed a guard."""
        self._findings[case] = replace(self.finding(case), fix=None, help=_refused(case, reason), edits=(), patch=None)

    def _finding(self, case: Case) -> Finding:
        scope, problem = case.scope, case.problem
        source = scope.module.source
        proof = Proof(self._facts, scope)
        patch, advice = self._patch(case, proof)
        (line, column), (end_line, end_column) = map(source.position, case.span)
        cell, shown_line = self.graph.project.store.documents[source.path].locate(source, line)
        outer = outermost_function(scope)
        return Finding(
            path=source.path,
            line=shown_line,
            column=column + 1,
            end_line=end_line - line + shown_line,
            end_column=end_column + 1,
            rule=case.rule.name,
            severity="error" if case.is_certain and problem.certain and proof.is_certain(problem.node) else "warning",
            message=problem.message,
            fix=None if not patch else "unsafe" if proof.assumptions else "safe",
            help=" ".join(proof.assumptions + proof.observations) if patch else advice,
            chain=tuple(places.chain(self.graph, scope)),
            cell=cell,
            text=source.line(line),
            span=case.span,
            edits=(*requirement_edits(scope.module, patch.requirements), *patch.edits) if patch else (),
            patch=patch,
            function=(outer.qualified_name, getattr(outer.node, "lineno", 0)),
            pattern=case.pattern.name,
            comment_line=places.own_lines(scope, problem.node)[-1],
        )

    def _patch(self, case: Case, proof: Proof) -> tuple[Patch | None, str]:
        rule, advice = case.rule, case.advice
        if not case.problem.fix:
            return None, advice
        reserved = self._reserved.setdefault((outermost_function(case.scope), rule.name), set())
        rewrite = Rewrite(proof, set() if rule.one_at_a_time else reserved)
        try:
            case.problem.fix(rewrite)
            return rewrite.finish(), ""
        except Refusal as reason:
            return None, _refused(case, reason)
        except RecursionError:
            return None, _refused(case, Refusal("the code is nested too deeply"))
        except Exception as error:
            self._fail(rule, case.scope, error)
            return None, advice


def _refused(case: Case, reason: Refusal) -> str:
    return f"Not rewritten, because {reason}. {case.advice}"


def _triggered(
    scope: Scope, settings: Settings, target: Compiler
) -> Iterator[tuple[Sequence[ast.AST | Scope], list[tuple[Rule, Pattern]]]]:
    """The nodes of each type, with the patterns that they trigger."""
    for trigger, patterns in patterns_by_trigger(settings, target).items():
        if isinstance(scope, trigger):
            yield [scope], patterns
        elif isinstance(scope, Function) and issubclass(trigger, ast.AST) and (nodes := scope.nodes(trigger)):
            yield nodes, patterns
