"""The catalog says what was measured, and msfix writes only what the catalog has from the target on."""

import ast
import re

import pytest
from harness.fixtures import FIXTURES, ROOT

import msfix
from msfix import catalog
from msfix.catalog import Effect
from msfix.compilers import RUN, VERSIONS, Compiler, measured, parse, since
from msfix.graph.framework import canonical


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("mindspore.nn.Dense", Effect.PURE),
        ("mindspore.ops.ReduceSum", Effect.PURE),
        ("mindspore.ops.relu", Effect.PURE_UNLESS_IN_PLACE),
        ("mindspore.ops.assign", Effect.WRITES),
        ("mindspore.nn.BatchNorm2d", Effect.WRITES),
        ("mindspore.nn.Adam", Effect.WRITES),
        ("mindspore.Tensor.add_", Effect.WRITES),
        ("builtins.list.append", Effect.WRITES),
        ("mindspore.nn.Dropout", Effect.RANDOM),
        ("mindspore.ops.randn", Effect.RANDOM),
    ],
)
def test_effects(name, effect):
    assert catalog.find(name).effect is effect


def test_what_is_not_listed_is_unknown():
    assert catalog.find("mindspore.ops.no_such_operation") is None
    assert not catalog.outcomes("mindspore.Tensor.no_such_method")
    assert not catalog.forbidden("mindspore.ops.relu")


@pytest.mark.parametrize(("call", "is_pure"), [("relu(x)", True), ("relu(x, True)", False), ("relu(x, **kw)", False)])
def test_a_function_that_can_work_in_place(call, is_pure):
    assert catalog.find("mindspore.ops.relu").is_pure_call(ast.parse(call, mode="eval").body) == is_pure


def test_a_version_that_was_not_run_gets_only_what_its_neighbours_share():
    assert Compiler.V2_3 in catalog.method("Tensor", "sum").exists
    assert catalog.find("mindspore.mint.add").exists == since("2.5")


@pytest.mark.parametrize("name", ["builtins.abs", "mindspore.Tensor.abs"])
def test_every_compiler_that_can_be_run_was_measured(name):
    compilers = parse(", ".join([*RUN, "strict"]))
    assert any(compilers in outcome.works for outcome in catalog.outcomes(name).values())


def mindspore_names(source):
    """The dotted names of MindSpore that a source mentions, and all that it calls like a Tensor's method."""
    nodes, roots = list(ast.walk(ast.parse(source))), {}
    for node in (each for each in nodes if isinstance(each, ast.Import | ast.ImportFrom)):
        origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        roots |= {alias.asname or alias.name: origin + alias.name for alias in node.names}
    found, owners = set(), {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in (each for each in nodes if isinstance(each, ast.Name | ast.Attribute) and each not in owners):
        root, dot, rest = ast.unparse(node).partition(".")
        if root in roots and re.fullmatch(r"[\w.]*", rest):
            found.add(roots[root] + dot + rest)
        elif dot and catalog.method("Tensor", node.attr):
            found.add(f"mindspore.Tensor.{node.attr}")
    return {name for name in found if name.startswith("mindspore.")}


def added(source, fixed):
    """The names of a rewritten source that the author had not used, under any spelling."""
    used = set(map(canonical, mindspore_names(source)))
    return {name for name in mindspore_names(fixed) if canonical(name) not in used}


def lacking(names, target):
    """The names that some version from the target on lacks."""
    wanted = [VERSIONS[version] for version in RUN if VERSIONS[version] in since(measured(target))]
    apis = {name: catalog.find(name) for name in names}
    return {name for name, api in apis.items() if not api or not all(each in api.exists for each in wanted)}


@pytest.mark.parametrize("fixture", [each for each in FIXTURES if each.snapshot.exists()], ids=str)
def test_a_rewrite_adds_only_what_lasts_from_its_target(fixture):
    names = added(fixture.source, fixture.snapshot.read_text("utf-8"))
    assert not lacking(names, fixture.options["target"])
    assert not {name for name in names if catalog.find(name).deprecated}


def test_a_file_that_has_only_the_functional_module_gets_no_name_that_it_lacks():
    source = (
        "from mindspore import context, nn\nfrom mindspore.ops import functional as F\n\n\n"
        "class Net(nn.Cell):\n    def construct(self, x):\n"
        '        return F.square(x) if context.get_context("device_target") == "CPU" else x\n'
    )
    assert added(source, msfix.fix(source, unsafe=True).source) == {"mindspore.ops.constexpr"}
    assert lacking({"mindspore.ops.functional.constexpr"}, "2.0")


@pytest.mark.parametrize(
    ("folder", "target"), [("transforms", "1.9"), ("msfix/rewrite", "1.9"), ("msfix/verify", "2.10")]
)
def test_every_template_calls_only_what_lasts(folder, target):
    """This reaches the templates that no fixture does. A repair under --verify is tried on the user's version."""
    texts = [path.read_text("utf-8") for path in (ROOT / folder).rglob("*.py")]
    strings = (node.value for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    templates = [each for each in strings if isinstance(each, str) and re.search(r"\$\w", each)]
    names = {name for each in templates for name in re.findall(r"\bmindspore(?:\.\w+)+", each)}
    assert names
    assert not lacking(names, target)
