"""Compact syntax trees."""

import ast
import tracemalloc

from harness.fixtures import FOLDER

from msfix.sources.compact import compact

# Python shares the numbers up to 256 itself.
TEXT = "\n" * 256 + "".join(path.read_text("utf-8") for path in sorted(FOLDER.glob("*/example.py")))


def measured(parse):
    tracemalloc.start()
    try:
        return parse(TEXT), tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def test_a_compact_tree_is_the_same_tree_in_less_memory():
    (plain, before), (compacted, after) = measured(ast.parse), measured(lambda text: compact(ast.parse(text)))
    assert ast.dump(compacted, include_attributes=True) == ast.dump(plain, include_attributes=True)
    assert after < 0.75 * before
