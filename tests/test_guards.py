"""The engine's guards, against rules that go wrong."""

import ast

import pytest
from harness.samples import BROKEN, cell

import msfix
from msfix.engine.registry import rules
from msfix.rule import Problem, Rule


def install(monkeypatch, fix):
    def check(code):
        return [Problem(node, "", lambda rewrite, node=node: fix(rewrite, node)) for node in code.nodes(ast.Return)]

    monkeypatch.setitem(rules(), "faulty", Rule("faulty", "", "", "", "", (), check))


@pytest.mark.parametrize(
    ("fix", "cause"),
    [
        (lambda rewrite, node: 1 / 0, "rule faulty failed on Net.construct: ZeroDivisionError"),
        (lambda rewrite, node: rewrite.replace(node, "return ("), "the fix of faulty failed"),
        (lambda rewrite, node: rewrite.insert_before(node, "pass"), "still changes"),
    ],
)
def test_a_faulty_rule_is_named(monkeypatch, fix, cause):
    install(monkeypatch, fix)
    with pytest.raises(msfix.MsfixError, match=cause):
        msfix.fix(BROKEN)


def test_a_comment_inside_replaced_code_moves_above_it():
    assert "# why\n        x = None\n" in msfix.fix(cell("del (  # why\n    x\n)")).source
