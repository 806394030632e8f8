"""What must hold for the text after any rule's fix."""

import warnings
from collections import Counter
from collections.abc import Collection

from ..errors import MsfixError, Refusal
from ..graph.scopes import Module
from ..rewrite.editor import Patch
from ..rewrite.imports import requirement_edits
from ..sources.text import Edit, Source


def edits_of(source: Source, patches: Collection[Patch]) -> list[Edit]:
    """The edits of some fixes, and those that add what they need."""
    requirements = [each for patch in patches for each in patch.requirements]
    return [*requirement_edits(Module(source), requirements), *(edit for patch in patches for edit in patch.edits)]


def patched(source: Source, patches: Collection[Patch]) -> Source:
    """The text after some fixes. Refuse one that is unchanged, has lost a comment, or is no longer Python."""
    try:
        edits = edits_of(source, patches)
        result = source.edited(edits)
        result.parse()
    except (MsfixError, ValueError) as error:
        raise Refusal("the new code would not parse") from error
    if result.text == source.text:
        raise Refusal("its fix changes nothing")
    if (fault := _compile_error(result)) and not _compile_error(source):
        raise Refusal(f"Python would reject the new code: {fault}")
    if any(_may_touch_comment(source, edit) for edit in edits) and (lost := _comments(source) - _comments(result)):
        raise Refusal(f"the new code would lose the comment {next(iter(lost))!r}")
    return result


def _may_touch_comment(source: Source, edit: Edit) -> bool:
    first, last = source.position(edit.start)[0], source.position(edit.end)[0]
    return any("#" in line for line in source.lines[first - 1 : last])


def _comments(source: Source) -> Counter[str]:
    return Counter(map(str.strip, source.comments.values()))


def _compile_error(source: Source) -> str:
    """What only the compiler finds, such as a `break` outside a loop."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source.text, source.path.name, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError) as error:
        return str(error.args[0])
    return ""
