"""A line that is indented less than its `def` is indented."""

import ast
from collections.abc import Iterator
from functools import partial

from msfix.analysis.control import end_position, position, within
from msfix.analysis.survey import Survey
from msfix.errors import Refusal
from msfix.graph.scopes import Function, blocks, first_line
from msfix.rewrite.editor import Rewrite
from msfix.rule import Pattern, Problem, Rule


def check(function: Function, code: Survey) -> Iterator[Problem]:
    node, source = function.node, code.source
    is_read_alone = not (isinstance(code.scope.parent, Function) and code.scope.parent in code.graph)
    if isinstance(node, ast.Lambda) or not node.col_offset or not is_read_alone:
        return
    margin = source.indentation(node.lineno)
    lines = ((number, source.line(number)) for number in range(first_line(node), end_position(node)[0] + 1))
    if shallow := [number for number, text in lines if not text.startswith(margin) and text.strip()]:
        place = ast.Pass(
            lineno=shallow[0],
            col_offset=0,
            end_lineno=shallow[0],
            end_col_offset=len(source.line(shallow[0]).encode()),
        )
        message = f"This line is indented less than `def {node.name}`, so the compiler cannot read the function back."
        yield Problem(place, message, partial(fix, shallow))


def fix(lines: list[int], rewrite: Rewrite) -> None:
    source, node = rewrite.source, rewrite.code.function.node
    statements = sorted(within(node, ast.stmt), key=position)
    simple = [each for each in statements if not blocks(each)]
    unused = {statement.value for statement in statements if isinstance(statement, ast.Expr)}
    strings = [each for each in within(node, ast.Constant, ast.JoinedStr) if each not in unused]
    for line in lines:
        if any(each.lineno < line <= (each.end_lineno or 0) for each in strings):
            raise Refusal("the line is part of a string, whose value would change")
        around = [each for each in simple if each.lineno < line <= (each.end_lineno or 0)]
        model = next(iter(around or (each for each in statements if each.lineno >= line)), statements[-1])
        deeper = rewrite.unit if around and not isinstance(getattr(model, "value", None), ast.Constant) else ""
        rewrite.indent(line, source.indentation(model.lineno) + deeper)


PATTERN = Pattern(
    triggers=(Function,),
    check=check,
    advice="Indent the line at least as far as the `def`; write a string's line breaks as \\n.",
    messages=("incorrect indentations",),
)
RULE = Rule(
    name="source-indentation",
    summary="a comment or docstring line indented less than its `def`",
    explanation="The compiler cuts a function out of its file and removes the common indentation. One line further "
    "left, even a comment, leaves text that does not parse.",
    symptom="There are incorrect indentations in definition or comment of function",
    patterns=(PATTERN,),
    order=5,
)
