"""--verify names each line at which graph mode departs, with no rule that knows why, and tries repairs there."""

import json
import textwrap

import pytest
from harness.compilers import NEWEST, OLDEST
from harness.samples import HEADER

from msfix.verify.causes import causes_in

slow = pytest.mark.slow
PRELUDE = HEADER + "import numpy as np\n"
SCRIPT = (
    PRELUDE + "ms.set_context(device_target='CPU')\nimport model\nnet = model.Net()\n"
    "x = Tensor(np.arange(12).reshape(3, 4) / 4 - 1.2, ms.float32)\n"
)
CALL = SCRIPT + "net(x)\n"
TRAIN = SCRIPT + "step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 0.01))\nwhile True:\n    step(x)\n"
# No rule runs but one that finds nothing here.
WITHOUT_RULES = ("--select", "walrus")

PLANTED = """
class Gate(nn.Cell):
    def construct(self, x):
        y = x * 2
        try:  # cause: graph mode fails
            y = y + 1
        except ValueError:
            pass
        return y

class Pool(nn.Cell):
    def construct(self, x):
        rows = [[x, x], [x]]
        head = rows[0]
        head[0] = x * 10  # cause: graph mode computes another value
        return rows[0][0] - x

class Scale(nn.Cell):
    def construct(self, x):
        y = x + 1
        rows = [[ops.stop_gradient(y)]]
        if y.ndim == 2:
            head = rows[0]  # cause: graph mode loses the gradient of
            head[0] = y
        return rows[0][0] * 0.5

class Block(nn.Cell):
    def __init__(self, inner):
        super().__init__()
        self.inner, self.fc = inner, nn.Dense(4, 4)

    def construct(self, x):
        return self.inner(self.fc(x)) + x

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.blocks = nn.CellList([Block(Gate()), Block(Pool()), Block(Scale())])

    def construct(self, x):
        for block in self.blocks:
            x = block(x)
        return (x * x).mean()
"""

# Each of these compiles, and silently gives other numbers.
SILENT = """
import dataclasses, random

STEP = 0

@dataclasses.dataclass
class Out:
    y: Tensor = None

def largest(x):
    h = x - 1
    h = h.max(-1)[0]  # cause: computes another value
    return h.sum()

def removed(x):
    axes = [0, 1]
    axes.remove(0)  # cause: computes another value
    return x.sum(axes).max()

def counted(x):
    global STEP
    STEP += 1  # cause: leaves another value in STEP
    return x.sum() * STEP

def cast(x):
    n = Tensor(x.sum(1), dtype=ms.float32)  # cause: another gradient for x
    return (x.T / n).sum()

def boxed(x):
    out = Out(y=x * x)  # cause: loses the gradient
    return out.y.sum()

def jittered(x):
    return x.sum() * random.uniform(0, 1)  # cause: another value in a later call

class Cache(nn.Cell):
    def __init__(self):
        super().__init__()
        self.keys = [Tensor(np.zeros((3, 4)), ms.float32)]

    def construct(self, x):
        slot = self.keys[0]
        slot[1] = slot[1] + 1  # cause: another value
        return slot.sum()

class Stale(nn.Cell):
    def __init__(self):
        super().__init__()
        self.gain = 1.0

    def construct(self, x):
        y = x + 1
        return y.sum() * self.gain  # cause: another value in a later call

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.cache, self.stale = Cache(), Stale()

    def construct(self, x):
        x = x * 1
        return largest(x) + removed(x) + counted(x) + cast(x) + boxed(x) + jittered(x) + self.cache(x) + self.stale(x)
"""

# Statements of every shape are cut out and run alone. Only the marked ones may be blamed.
SHAPES = '''
class Base(nn.Cell):
    def construct(self, x):
        return x + 1

class Net(Base):
    def construct(self, x, mask=None, *, scale=2.0):
        """The search has to go on behind each cause."""
        x = super().construct(x); y = x * scale
        if mask is not None: return x
        if x.sum() > 1000:
            return y
        elif scale < 0:
            import math  # cause: graph mode fails
        options = {"axis": 1, "parts": [x, None]}
        for index in range(3):
            if index == 1:
                continue
            part = options["parts"][0].sum(
                options["axis"],
            )
            y = y + part[index]
        del options  # cause: graph mode fails
        for index in range(2):
            part = y * index
            y = y + part
        return y, None
'''

REPAIRABLE = """
def positive(row):
    return row.sum() > 0

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.fc = nn.Dense(4, 4, weight_init="ones")

    def construct(self, x):
        y = self.fc(x)
{}
        return (y * y).sum()
"""


@pytest.fixture
def verify(cli, put):
    def run(model, script, *options, target=NEWEST):
        put("model.py", PRELUDE + model)
        put("train.py", script)
        return cli("--verify", "train.py", "--python", target.python, "--timeout", "900", *options, ".")

    return run


def assert_marked(model, causes):
    lines = enumerate((PRELUDE + model).splitlines(), 1)
    marked = {number: line.partition("# cause: ")[2] for number, line in lines if "# cause: " in line}
    assert [(cause["path"], cause["line"]) for cause in causes] == [("model.py", line) for line in marked], causes
    assert [cause["message"] for cause in causes if marked[cause["line"]] not in cause["message"]] == []


@slow
@pytest.mark.parametrize("target", [NEWEST, OLDEST], ids=str)
def test_one_command_names_a_failure_a_wrong_value_and_a_lost_gradient(verify, target):
    done = verify(PLANTED, TRAIN, "--format", "json", *WITHOUT_RULES, target=target)
    facts = json.loads(done.out)
    assert (facts["verdict"], done.returncode) == ("still fails", 1)
    assert_marked(PLANTED, facts["causes"])


@slow
def test_silent_causes_need_no_rule(verify):
    script = SCRIPT + "for net.stale.gain in (1.0, 5.0):\n    ops.GradOperation()(net)(x)\n"
    facts = json.loads(verify(SILENT, script, "--format", "json", *WITHOUT_RULES).out)
    assert_marked(SILENT, facts["causes"])
    assert {cause["rule"] for cause in facts["causes"]} == {None}


@slow
@pytest.mark.parametrize("target", [NEWEST, OLDEST], ids=str)
def test_no_working_statement_is_blamed(verify, target):
    done = verify(SHAPES, CALL, "--format", "json", *WITHOUT_RULES, target=target)
    assert_marked(SHAPES, json.loads(done.out)["causes"])


@slow
def test_a_cause_is_shown_at_the_line_on_disk_with_both_values(verify):
    model = "class Net(nn.Cell):\n    def construct(self, x):\n        x = (y := x + 1) * y\n"
    model += "        h = x.max(-1)[0]\n        return h\n"
    line = len((PRELUDE + model).splitlines()) - 1
    assert (
        f"model.py:{line}: in Net.construct, graph mode computes another value\n"
        "    h = x.max(-1)[0]\n"
        "  eager: float32 (3,), [0.3025, 2.4025, 6.5025]    graph: float32 (), 0.3025\n"
    ) in verify(model, CALL, *WITHOUT_RULES).out


@slow
def test_parts_that_fail_only_together(verify):
    model = textwrap.dedent("""
        class Part(nn.Cell):
            def __init__(self):
                super().__init__()
                self.weight = ms.Parameter(Tensor([2.0]), name="weight")

            def construct(self, x):
                return x * self.weight

        FIRST, SECOND = Part(), Part()

        class Net(nn.Cell):
            def construct(self, x):
                x = x + 1
                x = FIRST(x)
                x = SECOND(x)
                return x
    """)
    [cause] = json.loads(verify(model, CALL, "--format", "json", *WITHOUT_RULES).out)["causes"]
    assert "smallest group" in cause["detail"] and f"Lines {cause['line']} to {cause['line'] + 1} " in cause["detail"]


@slow
def test_a_replaced_call_of_primitives_is_no_graph_code(verify):
    model = textwrap.dedent("""
        original_call = ops.Primitive.__call__

        def counted_call(primitive, *arguments):
            try:
                return original_call(primitive, *arguments)
            finally:
                pass

        ops.Primitive.__call__ = counted_call

        class Net(nn.Cell):
            def construct(self, x):
                return ops.L2Normalize()(x).max(-1)[0]  # cause: graph mode computes another value
    """)
    assert_marked(model, json.loads(verify(model, CALL, "--format", "json", *WITHOUT_RULES).out)["causes"])


def test_a_search_that_is_cut_short_names_the_line_that_it_reached(tmp_path):
    def entry(kind, line):
        fields = {"message": "", "detail": "", "group": [], "stage": "value", "sorts": {}}
        return json.dumps({kind: {"path": str(tmp_path / "model.py"), "line": line, **fields}}) + "\n"

    journal = tmp_path / "journal"
    journal.write_text(entry("lead", 1) + entry("cause", 2))
    assert [cause.line for cause in causes_in(journal)] == [2]
    journal.write_text(journal.read_text() + entry("lead", 3) + entry("lead", 4) + '{"trial": "", "result": null}\n')
    assert [cause.line for cause in causes_in(journal)] == [2, 4]


@slow
def test_the_search_goes_on_after_a_crash(verify):
    model = textwrap.dedent("""
        import os

        @ops.constexpr
        def size(shape):
            if ms.get_context("mode") == ms.GRAPH_MODE:
                os._exit(70)
            return shape[0]

        class Net(nn.Cell):
            def construct(self, x):
                y = x * size(x.shape)  # cause: the compiler crashes
                del x  # cause: graph mode fails
                return y
    """)
    assert_marked(model, json.loads(verify(model, CALL, "--format", "json", *WITHOUT_RULES).out)["causes"])


@slow
@pytest.mark.parametrize(
    ("target", "lines", "written"),
    [
        (
            NEWEST,
            "mask = x > 1.1\ny[mask] = y[0, :2] * 3  # the largest\n"
            "rows = x.sum(1) > 0\ny[rows] = self.fc(x[rows]) * 2",
            ["y.masked_scatter(mask, y[0, :2] * 3)  # the largest", "ops.where(rows[..., None], self.fc(x) * 2, y)"],
        ),
        (
            NEWEST,
            "for row in filter(lambda each: each.sum() > 0, (y[0], y[1], y[2])):\n    y = y + row\n"
            "kept = list(filter(positive, [y[0], -y[1]]))\ny = sum(kept, y)",
            ["if row.sum() > 0:", "if positive(item):"],
        ),
        (
            NEWEST,
            "i, mask = Tensor(0, ms.int32), x > 0\nwhile i < 3:\n    y = y + y[i] * mask[i]\n"
            "    seen = ops.zeros_like(x)\n    seen[: i + 1] = 1\n    y = y + seen\n    i = i + 1",
            ["ops.stop_gradient(mask[i])", "seen[...] = ops.where(positions < i + 1, 1, seen)"],
        ),
        (OLDEST, "for row, other in zip(x, y):\n    y = y + row * other", ["zip(ops.unstack(x), ops.unstack(y))"]),
        (
            OLDEST,
            "i, used = Tensor(0, ms.int32), (True, False, True)\nwhile i < 3:\n"
            "    y = y + x[i] * used[i]\n    i = i + 1",
            ["ops.stop_gradient(Tensor(used)[i])"],
        ),
    ],
    ids=["mask", "filter", "counter", "zip", "flags"],
)
def test_a_repair_that_the_compiler_confirms_is_written(verify, tmp_path, target, lines, written):
    model = REPAIRABLE.format(textwrap.indent(lines, " " * 8))
    done = verify(model, TRAIN, "--write", "--steps", "1", "--target", target.version, target=target)
    assert done.returncode == 0 and "The run showed that it gives the eager values" in done.out, done.out + done.err
    text = (tmp_path / "model.py").read_text()
    assert all(each in text for each in written), text


@slow
def test_a_repair_that_changes_the_values_is_dropped(verify):
    lines = "mask = x > 0\ny[mask] = y[mask] - y[mask].mean()"
    done = verify(REPAIRABLE.format(textwrap.indent(lines, " " * 8)), CALL, "--diff")
    assert "Trying a repair" in done.err and (done.returncode, done.out) == (1, ""), done.out + done.err
