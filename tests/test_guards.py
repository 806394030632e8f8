"""The engine's guards, against rules that go wrong."""

import ast

import pytest
from harness.samples import BROKEN, cell

import msfix
from msfix.engine.registry import patterns_by_trigger, rules
from msfix.rule import Pattern, Problem, Rule


@pytest.fixture
def install(monkeypatch):
    """Add a rule that has this fix for each `return`."""

    def add(fix):
        def check(node, code):
            yield Problem(node, "", lambda rewrite: fix(rewrite, node))

        pattern = Pattern((ast.Return,), check, "Advice.")
        monkeypatch.setitem(rules(), "faulty", Rule("faulty", "", "", "", (pattern,)))
        patterns_by_trigger.cache_clear()

    yield add
    patterns_by_trigger.cache_clear()


@pytest.mark.parametrize(
    ("fix", "cause"),
    [
        (lambda rewrite, node: 1 / 0, "rule faulty failed on Net.construct: ZeroDivisionError"),
        (lambda rewrite, node: rewrite.insert_before(node, "pass"), "the fix of faulty failed: it still changes"),
    ],
)
def test_a_faulty_rule_is_named(install, monkeypatch, fix, cause):
    install(fix)
    monkeypatch.setattr("msfix.engine.passes.MAX_PASSES", 5)
    with pytest.raises(msfix.MsfixError, match=cause):
        msfix.fix(BROKEN)


@pytest.mark.parametrize(
    ("fix", "reason"),
    [
        (lambda rewrite, node: rewrite.rename(node.value, "("), "the new code would not parse"),
        (lambda rewrite, node: rewrite.replace(node, "break"), "Python would reject the new code: 'break' outside"),
        (lambda rewrite, node: rewrite.rename(node.value, "T # new"), "the new code would lose the comment '# why'"),
        (lambda rewrite, node: rewrite.rename(node.value, "T"), "its fix changes nothing"),
    ],
)
def test_a_fix_that_fails_a_guard_is_withdrawn_and_the_others_stay(install, fix, reason):
    install(fix)
    source = cell("helper(x)\nreturn x.T  # why", before="def helper(x):\n    del x\n")
    result = msfix.fix(source, select=["faulty", "del-statement"])
    assert result.source == source.replace("del x", "x = None")
    [left] = result.remaining
    assert left.fix is None and left.help.startswith(f"Not rewritten, because {reason}")


def test_code_too_deep_for_libcst_is_refused():
    [finding] = msfix.check(cell(f"y: int = {' + '.join('x' * 450)}\nreturn y"), target="2.0")
    assert finding.fix is None and "nested too deeply" in finding.help


def test_a_comment_inside_replaced_code_moves_above_it():
    assert "# why\n        x = None\n" in msfix.fix(cell("del (  # why\n    x\n)")).source
