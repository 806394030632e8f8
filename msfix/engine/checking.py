"""One look at the code: run every rule over the graph code of some files."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..analysis.code import Code
from ..analysis.kinds import Inference
from ..analysis.proof import Proof
from ..analysis.survey import Survey
from ..compilers import Compiler
from ..errors import Refusal
from ..graph.reach import GraphCode
from ..graph.scopes import Class, Function, Scope, blocks, last_name
from ..rewrite.building import outermost_function
from ..rewrite.editor import Patch, Rewrite
from ..rewrite.imports import requirement_edits
from ..rewrite.legacy.editor import Rewrite as TextRewrite
from ..rule import Pattern, Problem, Rule
from ..settings import Settings
from .findings import Finding, Link
from .registry import patterns_by_trigger, rules
from .suppression import Suppressions

MAX_CHAIN = 8
SettingsOf = Callable[[Path], Settings]


class Check:
    """The findings in `paths`. A rule that raises costs only its own findings, and is named in `failures`."""

    def __init__(self, graph: GraphCode, paths: Iterable[Path], settings_of: SettingsOf) -> None:
        self.graph = graph
        self.findings: dict[Path, list[Finding]] = {path: [] for path in paths}
        self.failures: dict[Path, str] = {}
        self.functions: Counter[Path] = Counter()
        # How many more findings an older target would have.
        self.older: Counter[Path] = Counter()
        self._settings_of = settings_of
        self._quick, self._thorough = Inference(graph, False), Inference(graph, True)
        self._suppressions: dict[Path, Suppressions] = {}
        self._reserved: dict[tuple[Scope, str], set[str]] = {}
        self._seen: set[tuple[ast.AST, str]] = set()
        for scope in [*graph.references, *graph.entries.cells]:
            if scope.module.path in self.findings:
                self._scope(scope)
        for findings in self.findings.values():
            findings.sort(key=lambda finding: (finding.span, finding.rule))

    def _scope(self, scope: Scope) -> None:
        """A quick look knows only the nearby callers. What it finds is worked out again with all of them."""
        path = scope.module.path
        settings = self._settings_of(path)
        self.functions[path] += isinstance(scope, Function)
        if isinstance(scope, Function) and scope.is_generator and scope not in self.graph.entries.functions:
            return  # Its body is checked where it ends up, in its consumer.
        self._dispatch(scope, settings)
        quick, thorough = Code(self._quick, scope), Code(self._thorough, scope)
        first = thorough if self._is_steered_by_callers(scope) else quick
        for rule in rules().values():
            check = rule.check_cell if isinstance(scope, Class) else rule.check
            if not check or not settings.enables(rule.name):
                continue
            try:
                code = thorough if rule.far_sighted and rule.fails & settings.compiler else first
                problems = list(check(code))
                if code is quick and any(_is_reported(rule, problem, settings.compiler) for problem in problems):
                    code, problems = thorough, list(check(thorough))
                for problem in problems:
                    self._report(rule, problem, code.at(problem.scope) if problem.scope else code)
            except Exception as error:
                cause = "the code is nested too deeply" if isinstance(error, RecursionError) else repr(error)
                self.failures[path] = f"rule {rule.name} failed on {scope.qualified_name}: {cause}"
                self._quick, self._thorough = Inference(self.graph, False), Inference(self.graph, True)
                return

    def _dispatch(self, scope: Scope, settings: Settings) -> None:
        """Hand each node of a function, or a Cell as a whole, to the patterns that it triggers."""
        code = Survey(self._thorough, scope)
        for trigger, patterns in patterns_by_trigger(settings.compiler).items():
            for node in _triggering(scope, trigger):
                for rule, pattern in patterns:
                    if not settings.enables(rule.name):
                        continue
                    try:
                        for problem in pattern.check(node, code):
                            place = code.at(problem.scope) if problem.scope else code
                            self._report(rule, _completed(problem, pattern), place, pattern.name)
                    except Exception as error:
                        cause = "the code is nested too deeply" if isinstance(error, RecursionError) else repr(error)
                        self.failures[scope.module.path] = f"rule {rule.name} failed on {scope.qualified_name}: {cause}"
                        return

    def _is_steered_by_callers(self, scope: Scope) -> bool:
        """Whether an argument may decide how often a function loops or recurses."""
        if not isinstance(scope, Function):
            return False
        counts = (
            each
            for loop in scope.nodes(ast.For)
            if isinstance(loop.iter, ast.Call)
            for each in loop.iter.args
            if last_name(loop.iter.func) == "range"
        )
        is_counted = any(getattr(each, "id", "") == parameter.arg for each in counts for parameter in scope.parameters)
        return is_counted or bool(scope.nodes(ast.While)) or any(f is scope for _, f in self.graph.uses[scope])

    def _report(self, rule: Rule, problem: Problem, code: Code, pattern: str = "") -> None:
        source, path = code.source, code.source.path
        if (
            path not in self.findings
            or (problem.node, rule.name) in self._seen
            or self._is_silenced(rule, problem, code)
        ):
            return
        self._seen.add((problem.node, rule.name))
        fails = rule.fails if problem.fails is None else problem.fails
        is_hit = bool(fails & self._settings_of(path).compiler)
        if not _is_reported(rule, problem, self._settings_of(path).compiler):
            self.older[path] += _fails_on_older(fails, self._settings_of(path).compiler)
            return
        outer = outermost_function(code.scope)
        proof = Proof(code.inference, code.scope, [problem.unsafe] if problem.unsafe else [])
        patch, advice = self._patch(rule, problem, proof, outer)
        start, end = _reported_span(code, problem.node)
        (line, column), (end_line, end_column) = source.position(start), source.position(end)
        cell, shown_line = self.graph.project.store.documents[path].locate(source, line)
        finding = Finding(
            path=path,
            line=shown_line,
            column=column + 1,
            end_line=end_line - line + shown_line,
            end_column=end_column + 1,
            rule=rule.name,
            severity="error" if is_hit and problem.certain else "warning",
            message=problem.message,
            fix=None if not patch else "unsafe" if proof.assumptions else "safe",
            help=" ".join(proof.assumptions) if patch else advice,
            chain=tuple(self._chain(code.scope)),
            cell=cell,
            text=source.lines[line - 1],
            span=(start, end),
            edits=(*requirement_edits(code.scope.module, patch.requirements), *patch.edits) if patch else (),
            patch=patch,
            function=(outer.qualified_name, getattr(outer.node, "lineno", 0)),
            pattern=pattern,
            comment_line=_own_lines(code, problem.node)[-1],
        )
        self.findings[path].append(finding)

    def _patch(self, rule: Rule, problem: Problem, code: Proof, outer: Scope) -> tuple[Patch | None, str]:
        advice = problem.advice or rule.advice
        if not problem.fix:
            return None, advice
        editor = Rewrite if rule.patterns else TextRewrite
        rewrite = editor(code, set() if rule.one_at_a_time else self._reserved.setdefault((outer, rule.name), set()))
        try:
            problem.fix(rewrite)
        except Refusal as reason:
            return None, f"Not rewritten, because {reason}. {advice}"
        return rewrite.finish(), ""

    def _is_silenced(self, rule: Rule, problem: Problem, code: Code) -> bool:
        if code.source.path not in self._suppressions:
            self._suppressions[code.source.path] = Suppressions(code.source)
        if not (suppressions := self._suppressions[code.source.path]):
            return False
        headers = [_header_lines(scope.node) for scope in code.scope.enclosing() if scope.parent]
        return suppressions.silence(
            rule.name, [line for lines in (_own_lines(code, problem.node), *headers) for line in lines]
        )

    def _chain(self, scope: Scope) -> Iterator[Link]:
        """From the entry point to the function. A long chain keeps the steps nearest to the function."""
        if not isinstance(scope, Function) or scope not in self.graph:
            return
        links: list[Link] = []
        for node, caller in self.graph.chain(scope):
            if len(links) == MAX_CHAIN:
                break
            links.append(self._link(caller, node.lineno, f"{caller.qualified_name} uses {scope.qualified_name}"))
            assert isinstance(caller, Function)
            scope = caller
        entry = self.graph.entries.functions.get(scope)
        yield self._link(
            scope,
            scope.node.lineno,
            f"{scope.qualified_name} {entry.value if entry else 'is reached through further calls'}",
        )
        yield from reversed(links)

    def _link(self, scope: Scope, line: int, text: str) -> Link:
        module = scope.module
        cell, line = self.graph.project.store.documents[module.path].locate(module.source, line)
        return Link(module.path, line, text if cell is None else f"{text}, in cell {cell}")


def _triggering(scope: Scope, trigger: type) -> Iterable[ast.AST | Scope]:
    if isinstance(scope, trigger):
        return [scope]
    return scope.nodes(trigger) if isinstance(scope, Function) else []


def _completed(problem: Problem, pattern: Pattern) -> Problem:
    """A problem with all that it leaves to its pattern."""
    if problem.fails is None:
        problem = replace(problem, fails=pattern.fails, warns=problem.warns or pattern.warns)
    return replace(problem, advice=problem.advice or pattern.advice)


def _is_reported(rule: Rule, problem: Problem, target: Compiler) -> bool:
    fails = rule.fails if problem.fails is None else problem.fails
    return rule.every_target or bool((fails | problem.warns) & target)


def _fails_on_older(fails: Compiler, target: Compiler) -> bool:
    return any(compiler.value < min(each.value for each in target) for compiler in fails)


def _header_lines(node: ast.AST) -> range:
    """The lines of a simple statement, or of a compound one up to its colon."""
    place = vars(node)
    if not blocks(node):
        return range(place["lineno"], place["end_lineno"] + 1)
    parts = [
        each
        for each in ast.iter_child_nodes(node)
        if not isinstance(each, ast.stmt | ast.match_case | ast.ExceptHandler)
    ]
    last = max((getattr(inner, "end_lineno", 0) for part in parts for inner in ast.walk(part)), default=0)
    closes_below = isinstance(node, ast.FunctionDef) and last > place["lineno"]
    return range(place["lineno"], max(place["lineno"], last, blocks(node)[0][0].lineno - 1 if closes_below else 0) + 1)


def _own_lines(code: Code, node: ast.AST) -> range:
    return _header_lines(code.scope.statement_of(node) or node)


def _reported_span(code: Code, node: ast.AST) -> tuple[int, int]:
    """A compound statement is reported on its first line alone."""
    start, end = code.source.span(node)
    return start, min(end, code.source.line_end(vars(node)["lineno"])) if blocks(node) else end
