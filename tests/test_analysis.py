"""The analyses, asked directly. In fixtures/analysis, a comment beside a statement holds the answer for it."""

import random
from pathlib import Path

import pytest
from harness.comments import comments
from harness.fixtures import FOLDER

from msfix.analysis import interpreter
from msfix.analysis.aliases import shared_at
from msfix.analysis.callees import outside_name
from msfix.analysis.facts import Facts
from msfix.analysis.observed import Place, Seen
from msfix.analysis.proof import Proof
from msfix.analysis.solver import Solver
from msfix.analysis.survey import Survey
from msfix.analysis.values import Kind
from msfix.engine.passes import Session
from msfix.errors import Refusal
from msfix.graph.referents import ANYTHING, DATA
from msfix.settings import Settings
from msfix.sources.store import Store

SAMPLES = sorted((FOLDER / "analysis").glob("*.py"))
PATH = Path("/project/model.py")
NOUNS = {Kind.TENSOR: "Tensor", Kind.NONE: "None"}
QUESTIONS = {
    "pure": lambda code, statement: code.is_pure(statement),
    "stable": lambda code, statement: code.is_stable(statement.value),
    "shared": lambda code, statement: shared_at(code, statement.value),
    "certain": lambda code, statement: code.is_certain(statement),
    "computed": lambda code, statement: interpreter.is_computed(code, statement.value),
    "interpreted": lambda code, statement: interpreter.is_on_detour(code, statement.value),
    "differentiated": lambda code, statement: interpreter.loses_gradient(code, statement.value),
}


def load(source, observations=None, path=PATH, others=()):
    """The facts of a project, and the module of its first file."""
    store = Store()
    store.add(path, source)
    graph = Session(store, [path, *others], lambda _: Settings()).graph()
    return Facts(graph, observations), graph.project.module(path)


def statement_at(module, line):
    scope = module.scope_at(line)
    return scope, next(statement for statement in scope.statements if statement.lineno == line)


def described(value):
    noun = value.type or NOUNS.get(value.kind, value.kind.name.lower())
    details = [value.dtype or None, value.shape, value.constant]
    return " ".join([noun, *(str(detail) for detail in details if detail is not None)])


def answer(facts, module, line, comment):
    """The comment that a line should have."""
    scope, statement = statement_at(module, line)
    code = Survey(facts, scope)
    if comment.startswith("# is:"):
        found = code.likely(statement.value)
        evidence = f", {found.basis.evidence.name.lower()}" if found.basis.claim else ""
        return f"# is: {' | '.join(sorted(set(map(described, found))))}{evidence}"
    if comment.startswith("# calls:"):
        callees = code.callees(statement.value)
        names = {getattr(each, "qualified_name", "") or outside_name(each) or "unknown" for each in callees}
        return f"# calls: {' | '.join(sorted(names))}"
    word = comment.split()[-1]
    return f"# is {word}" if QUESTIONS[word](code, statement) else f"# is not {word}"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_the_answers_fit_the_comments_in_any_order(sample, seed):
    source = sample.read_text("utf-8")
    facts, module = load(source)
    marks = list(comments(source).items())
    random.Random(seed).shuffle(marks)
    answers = ((line, comment, answer(facts, module, line, comment)) for line, comment in marks)
    wrong = [f"{sample.name}:{line}: {found}, not {comment}" for line, comment, found in answers if found != comment]
    assert marks
    if wrong:
        pytest.fail("\n".join(sorted(wrong)), pytrace=False)


def returned(source, observations=None, **files):
    """A Proof for the function that a source ends with, and the expression that it returns."""
    facts, module = load(source, observations, **files)
    scope, statement = statement_at(module, source.count("\n"))
    return Proof(facts, scope), statement.value


def network(signature, result):
    return f"from mindspore import Tensor, nn\nclass Net(nn.Cell):\n def construct({signature}):\n  return {result}\n"


def test_an_assumption_names_the_annotation_that_settles_it():
    proof, value = returned(network("self, x", "x * 2"))
    assert not proof.proved(value).is_known
    assert not proof.assumptions
    proof.require(value, Kind.TENSOR)
    assert proof.assumptions == ["This assumes that `x` is a Tensor. The annotation `x: Tensor` would settle it."]
    proof, value = returned(network("self, x: Tensor", "x * 2"))
    proof.require(value, Kind.TENSOR)
    assert not proof.assumptions


def test_an_annotation_does_not_settle_a_default():
    proof, value = returned(network("self, steps: int = 3", "steps"))
    proof.require(value, Kind.INT)
    assert not proof.assumptions
    assert proof.require_constant(value) == 3
    assert proof.assumptions == ["This assumes that `steps` keeps its default."]


def test_an_unknown_may_be_anything_and_is_refused():
    proof, value = returned(network("self, x", "x.foreign"))
    assert proof.proved(value).may_be(Kind.NONE)
    with pytest.raises(Refusal, match="cannot tell what `x.foreign` is"):
        proof.require(value)


def test_a_run_settles_a_kind_a_dtype_and_a_rank():
    seen = {Place(PATH, "Net.construct", "x"): frozenset([Seen(Kind.TENSOR, "float16", 2)])}
    proof, value = returned(network("self, x", "x * 2"), seen)
    assert (proof.require_dtype(value), proof.require_rank(value)) == ("float16", 2)
    assert (proof.assumptions, proof.observations) == ([], ["The run showed that `x` is a Tensor."])


def test_a_run_overrules_a_guess_and_settles_no_constant():
    seen = {Place(PATH, "Net.construct", name): frozenset([Seen(Kind.INT)]) for name in ("x", "steps")}
    proof, value = returned(network("self, x, steps=3", "x, steps"), seen)
    assert proof.proved(value.elts[0]).are(Kind.INT)
    assert proof.proved(value.elts[1]).are(Kind.INT)
    assert proof.proved(value.elts[1]).constant is None


def test_another_file_has_a_say(tmp_path):
    source = "GAIN = 2\ndef scale(rate):\n return GAIN, rate\n"
    model, user = tmp_path / "model.py", tmp_path / "train.py"
    model.write_text(source)
    user.write_text("import model\nfrom model import scale as run\nmodel.GAIN = 0.5\nrun(None)\n")
    proof, value = returned(source, path=model, others=[user])
    assert proof.proved(value.elts[0]).constants == [0.5, 2]
    assert proof.proved(value.elts[1]).are(Kind.NONE)


def test_plain_data_is_traced_as_one_value_beside_the_code():
    calls = "".join(f"relay({number})\nrelay(abs(size) + {number})\n" for number in range(50))
    inner = "def use(step):\n    return step\n\n\ndef relay(step):\n    return use(step)\n\n\n"
    facts, module = load(f"{inner}def helper():\n    pass\n\n\nrelay(helper)\n{calls}")
    use, _, helper = map(module.child, module.definitions)
    origins = facts.graph.tracer.origins(use.node.body[0].value, use)
    assert {each.referent for each in origins} == {helper, DATA, ANYTHING}


def test_no_chain_is_too_long():
    calls = "".join(f"def step_{n + 1}(x):\n return step_{n}(x)\n" for n in range(600))
    lines = " x = x * 2 + 1\n" * 1500
    source = f"import mindspore\ndef step_0(x):\n return x\n{calls}def run(x: mindspore.Tensor):\n{lines}"
    proof, value = returned(f"{source} return step_600(x)\n")
    assert proof.proved(value).is_tensor
    assert proof.is_pure(value)


def test_an_exception_leaves_no_half_made_answer():
    failures = [ZeroDivisionError]

    def compute(key):
        if key == 2 and failures:
            raise failures.pop()
        return {key} | solver.get((key + 1) % 3)

    solver = Solver(compute, set(), set.union, lambda key: key)
    with pytest.raises(ZeroDivisionError):
        solver.get(0)
    assert [solver.get(key) for key in (1, 0, 2)] == [{0, 1, 2}] * 3
