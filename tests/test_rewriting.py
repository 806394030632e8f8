"""The editor that fixes are written against: templates, copies, parentheses and comments."""

import ast
import subprocess
import sys
from textwrap import dedent

import pytest
from msfix.transforms import del_statement

import msfix

HEADER = "import mindspore as ms\n\n\n@ms.jit\ndef f(a, b):\n"


@pytest.fixture
def rewritten(monkeypatch):
    """Run `edit(rewrite, statements)` as the fix of the `del` that ends a function with this body."""

    def run(body, edit, unit="    "):
        def fix(statement, rewrite):
            edit(rewrite, rewrite.code.scope.body)
            rewrite.remove(statement)

        monkeypatch.setattr(del_statement, "fix", fix)
        lines = [f"    {line}" if line else "" for line in dedent(body).strip("\n").split("\n")]
        source = (HEADER + "\n".join(lines) + "\n    del a\n").replace("    ", unit)
        fixed = msfix.fix(source, select=["del-statement"]).source
        assert fixed != source, msfix.check(source, select=["del-statement"])[0].help
        return dedent(fixed.partition("def f(a, b):\n")[2]).strip("\n")

    return run


def find(statements, kind):
    return next(node for statement in statements for node in ast.walk(statement) if isinstance(node, kind))


@pytest.mark.parametrize(
    ("before", "template", "after"),
    [
        ("y = g(a + b)", "$x * 2", "y = (a + b) * 2"),
        ("y = g(a * b)", "$x + 2", "y = a * b + 2"),
        ("y = g(a - b)", "2 - $x", "y = 2 - (a - b)"),
        ("y = g(-a)", "$x ** $x", "y = (-a) ** -a"),
        ("y = g(1)", "$x.real", "y = (1).real"),
        ("y = g(a).T", "$x + 1", "y = (a + 1).T"),
        ("y = (g(a)) * 2", "$x", "y = a * 2"),
        ("y = not(g(a))", "$x", "y = not(a)"),
        ("y = g(a if b else 0)", "[$x, $x or 1]", "y = [a if b else 0, (a if b else 0) or 1]"),
        ("y = g((a, b))", "len($x)", "y = len((a, b))"),
        ("y = g(k for k in a)", "sum($x)", "y = sum(k for k in a)"),
        ("y = g(k for k in a)", "sum($x, 0)", "y = sum((k for k in a), 0)"),
        ("y = g(a +\n      b)", "$x.T", "y = (a +\n      b).T"),
        ("y = g(a)", "mindspore.ops.abs($x).sum(min=1)", "y = ms.ops.abs(a).sum(min=1)"),
        ("y = g(*a)", "[0, $x]", "y = [0, *a]"),
        ("y = g(a)  # 注释", '$x["key"]', 'y = a["key"]  # 注释'),
        ("y = g(a,  # first\n      b)", "$x", "# first\ny = a"),
    ],
)
def test_an_expression_gets_the_parentheses_that_it_needs(rewritten, before, template, after):
    def edit(rewrite, body):
        call = find(body, ast.Call)
        rewrite.replace(call, template, x=call.args[0])

    assert rewritten(before, edit) == after


@pytest.mark.parametrize(
    ("template", "value", "after"),
    [
        ("g(a, $x)", [], "g(a)"),
        ("g($x, 1)", ["a", "b"], "g(a, b, 1)"),
        ("g(a, $x)", {"axis": -1, "keep": True}, "g(a, axis=-1, keep=True)"),
        ("y = ($x,)", ["a"], "y = (a,)"),
        ("y = ($x,)", ["a", "b"], "y = (a, b)"),
        ("y = ($x,)", [], "y = ()"),
        ("$x = $x", ["a", "b"], "a, b = a, b"),
        ("$x = $x", ["a"], "a = a"),
        ("y = $x + b", ["a", "b"], "y = (a, b) + b"),
        ("y = a[$x:1]", None, "y = a[:1]"),
        ("y = a.$x($x=$x)", "b", "y = a.b(b=b)"),
        ("def g($x):\n    return $x", ["a", "b"], "def g(a, b):\n    return a, b"),
        ("if a:\n    $x\nelse:\n    $x", [], "if a:\n    pass"),
    ],
)
def test_a_hole_takes_several_values(rewritten, template, value, after):
    assert rewritten("y = 0", lambda rewrite, body: rewrite.replace(body[0], template, x=value)) == after


def test_a_subscript_is_copied_whole(rewritten):
    def edit(rewrite, body):
        rewrite.replace(body[0], "y = b[$index]", index=body[0].value.slice)

    assert rewritten("y = a[1:, ::2]", edit) == "y = b[1:, ::2]"


@pytest.mark.parametrize("unit", ["    ", "  ", "\t"])
def test_moved_statements_keep_comments_strings_and_the_unit(rewritten, unit):
    before = """
        # above
        for k in a:  # header
            # inside
            y = g(k,
                2)  # beside

        z = 1  # last
    """
    after = """
        while b:
            # above
            for k in a:  # header
                # inside
                y = g(k,
                    2)  # beside

            z = 1  # last
    """

    def edit(rewrite, body):
        rewrite.replace(body[:2], "while b:\n    $body", body=body[:2])

    assert rewritten(before.rstrip(), edit, unit) == dedent(after).strip().replace("    ", unit)


def test_a_copy_takes_changes_at_any_depth(rewritten):
    before = """
        if a:
            # why
            y = (g(a)) * 2  # twice
        elif b: break_ = 1; y = 2
    """
    after = """
        if a:
            # why
            y = (a + 1) * 2  # twice
        elif b:
            break_ = 1
            z = 0
            w = 0
    """

    def edit(rewrite, body):
        changes = {
            find(body, ast.Call): rewrite.expression("a + 1"),
            body[0].orelse[0].body[1]: rewrite.statements("z = 0\nw = 0"),
        }
        rewrite.replace(body[0], rewrite.block(body[0], changes))

    assert rewritten(before.rstrip(), edit) == dedent(after).strip()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("y = 1  # one", "z = 0\ny = 1  # one"),
        ("w = 0; y = 1  # one", "w = 0\nz = 0\ny = 1  # one"),
        ("if a: y = 1  # one", "if a:\n    z = 0\n    y = 1  # one"),
        ("# top\nif a:\n    pass\nelif b: y = 1", "# top\nif a:\n    pass\nelif b:\n    z = 0\n    y = 1"),
    ],
)
def test_a_statement_on_a_shared_line_gets_a_neighbour(rewritten, before, after):
    def edit(rewrite, body):
        statements = (node for each in body for node in ast.walk(each) if isinstance(node, ast.Assign))
        rewrite.insert_before(next(each for each in statements if each.targets[0].id == "y"), "z = 0")

    assert rewritten(before, edit) == after


def test_an_elif_with_a_statement_before_it_becomes_an_else(rewritten):
    def edit(rewrite, body):
        rewrite.insert_before(body[0].orelse[0], "z = 0")
        rewrite.replace(body[0].orelse[0].test, "z")

    before = "if a:\n    pass\n# or\nelif b:  # second\n    y = 1\nelse:\n    y = 2"
    after = "if a:\n    pass\nelse:\n    # or\n    z = 0\n    if z:  # second\n        y = 1\n    else:\n        y = 2"
    assert rewritten(before, edit) == after


def test_a_removed_statement_leaves_its_comment(rewritten):
    assert (
        rewritten("y = 1\n# why\nz = 2  # two", lambda rewrite, body: rewrite.remove(body[1])) == "y = 1\n# why\n# two"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [("3", "2"), ("len(a) + 1", "len(a)"), ("len(a) - 1", "len(a) - 2"), ("len(a) * 2", "len(a) * 2 - 1")],
)
def test_a_number_is_worked_into_a_literal(rewritten, before, after):
    def edit(rewrite, body):
        rewrite.replace(body[0].value, rewrite.plus(body[0].value, -1))

    assert rewritten(f"y = {before}", edit) == f"y = {after}"


def test_libcst_is_loaded_only_for_a_rewrite():
    script = (
        f"import sys, msfix; assert not msfix.check({HEADER + '    return a'!r}); assert 'libcst' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_new_import_does_not_reach_another_file_through_a_star(cli, put):
    layers = put("layers.py", HEADER + "    from math import e\n    return a * e\n")
    put("train.py", "e = 5\nfrom layers import *\n")
    assert "`e` has another meaning" in cli("--write", ".").out
    put("train.py", "from math import e\nfrom layers import *\n")
    cli("--write", ".")
    assert "\nfrom math import e\n" in layers.read_text()


def test_an_import_stays_where_a_later_star_would_replace_it(cli, put):
    put("constants.py", "e = 5\n")
    put("layers.py", HEADER + "    from math import e\n    return a * e\n\n\nfrom constants import *\n")
    assert "an `import *` further down gives `e` another meaning" in cli("--write", ".").out


def test_a_computed_export_list_hides_no_new_import(cli, put):
    put("layers.py", HEADER + "    from math import e\n    return a * e\n\n\n__all__ = dir()\n")
    put("train.py", "e = 5\nfrom layers import *\n")
    assert "`e` has another meaning" in cli("--write", ".").out


def test_a_file_is_saved_whose_first_finding_follows_a_fix_in_another(cli, put):
    gains = put("gains.py", "def warmed(x, step):\n    return x if step > 1 else 0\n")
    body = "    step = 0\n    while step < b:\n        a = a + warmed(a, step)\n        step = step + 1\n    return a\n"
    call = "\n\nf(ms.Tensor([1.0], ms.float32), ms.Tensor(3, ms.int32))\n"
    put("model.py", "from gains import warmed\n" + HEADER + body + call)
    assert "gains.py" not in cli(".").out
    assert cli("--write", "--unsafe", ".").returncode == 0
    assert "zeros_like" in gains.read_text()


def test_a_bound_that_is_a_view_is_copied_before_the_loop():
    source = dedent("""
        from mindspore import Tensor, nn

        class Net(nn.Cell):
            def construct(self, x: Tensor, budget: Tensor):
                rounds = budget[0]
                for _ in range(rounds):
                    budget[0] -= 1
                    x = x * 2
                return x
    """)
    assert ".copy()" in msfix.fix(source, select=["tensor-constant"], unsafe=True).source
