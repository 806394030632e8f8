"""A write to a Tensor that was taken from a container or a helper, which its first variable misses."""

import ast
from collections.abc import Iterator

from msfix.analysis.flow import name_of
from msfix.analysis.holders import holders, sources
from msfix.analysis.identity import Identity
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.analysis.writes import calling_reader, changed_variable, local_reader, parameters_behind
from msfix.compilers import Compiler
from msfix.graph.scopes import last_name
from msfix.rule import Pattern, Problem


def check(write: ast.Subscript, code: Survey) -> Iterator[Problem]:
    name = changed_variable(code, write)
    statement = name and code.scope.statement_of(write)
    if not (name and statement) or not code.likely(write.value).may_be(Kind.TENSOR, Kind.UNKNOWN):
        return
    # The patterns for an alias and an argument judge these.
    if local_reader(code, name, statement) or any(calling_reader(code, each) for each in parameters_behind(code, name)):
        return
    plain = [name.id, *map(last_name, sources(code, name)), *map(name_of, holders(code, name, statement))]
    if reader := Identity.of(code, write.value, is_compiled=False).reader_after(statement, plain):
        holder = reader.as_seen_from(code)
        yield Problem(write, f"{code.quote(write.value)} may be a copy in graph mode, so {holder} misses this write.")


PATTERN = Pattern(
    triggers=(ast.Subscript,),
    check=check,
    advice="Hand the changed Tensor on, and read that in place of the variable that it came from.",
    fails=Compiler(0),
    warns=Compiler.ALL,
)
