"""What must hold for every program."""

import ast
from pathlib import Path

import msfix
from msfix.sources.text import Source

from .comments import lost_comments


def checked_fix(source, **options):
    """The result of fixing a program, once the properties that need no run have been asserted."""
    result = msfix.fix(source, **options)
    alone = [Source(Path(), source).edited(each.edits).text for each in msfix.check(source, **options) if each.edits]
    for text in (result.source, *alone):
        compile(text, "model.py", "exec")
        assert not lost_comments(source, text)
    if ":=" not in result.source:
        ast.parse(result.source, feature_version=(3, 7))
    assert msfix.fix(result.source, **options).source == result.source, "a second run changes it"
    return result
