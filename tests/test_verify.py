"""--verify on real compilers."""

import json
import os
import re
import subprocess
import textwrap

import pytest
from harness.compilers import NEWEST, Target
from harness.fixtures import FOLDER
from harness.samples import HEADER, UNFIXABLE, cell

from msfix.verify.runs import Options, sandboxed_runner
from msfix.verify.script import Script

each_target = pytest.mark.parametrize("target", [NEWEST, Target("1.9")], ids=str)
SCRIPT = (
    HEADER
    + "import model\nms.set_context(mode=ms.PYNATIVE_MODE, device_target='CPU')\nx = Tensor([[1.0, 2.0]], ms.float32)\n"
)
MODEL = HEADER + """class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.dense = nn.Dense(2, 2)
        self.seen = ms.Parameter(Tensor([0.0], ms.float32), name="seen", requires_grad=False)

    def construct(self, x):
        ops.assign(self.seen, self.seen + 1)
        y = self.dense(x) * 2
        del x
        return y, y + 1, y.sum()
"""  # fmt: skip
TRAIN = SCRIPT + "net = model.Net()\nnet(x)\nops.GradOperation()(net)(x)\n"


@pytest.mark.slow
@each_target
def test_same_is_written_and_nothing_else_is_touched(cli, put, tmp_path, target):
    model, data = put("model.py", MODEL), put("data.txt", "kept")
    put(
        "train.py",
        TRAIN
        + "assert open('data.txt').read() == 'kept'\nopen('data.txt', 'w').write('lost')\n"
        + "ms.save_checkpoint(net, 'a.ckpt')\n",
    )
    done = cli("--write", "--verify", "train.py", ".", "--python", target.python)
    assert done.returncode == 0 and done.out.startswith("same: Compared 2 call(s) and 3 Parameter(s)"), done.out
    assert "x = None" in model.read_text()
    assert (sorted(os.listdir(tmp_path)), data.read_text()) == (["data.txt", "model.py", "train.py"], "kept")


@pytest.mark.slow
@each_target
def test_each_kind_of_wrong_rewrite_is_caught(put, tmp_path, target):
    wrong = MODEL.replace("del x", "pass").replace("self.seen + 1", "self.seen")
    wrong = wrong.replace("y, y + 1, y.sum()", "ops.stop_gradient(y), y + 2, y.sum().astype(ms.float16)")
    model, options = put("model.py", MODEL), Options(Script(put("train.py", TRAIN)), target.python)
    with sandboxed_runner(options, [tmp_path], print) as runner:
        with runner.recording({}) as finish:
            reference = finish()
        with runner.compiling({model: wrong.encode()}, reference) as finish:
            value, dtype, gradient, update = finish().differences
    assert value.startswith("call 1 (Net)[1]: 2 of 2 values differ, by up to 1") and "is float16" in dtype
    assert gradient.startswith("call 2 (a gradient function)") and "(seen)" in update


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "script", "verdict", "status"),
    [
        (UNFIXABLE, "model.Net()(x)", "still fails", 1),
        (MODEL, "model.Net()", "nothing compared", 2),
        ((FOLDER / "scatter-gradient/example.py").read_text(), "model.main()", "no reference", 0),
        (HEADER + "@ms.jit\ndef f(x):\n    y = x * 2\n    del x\n    return y\n", "model.f(x)", "same", 0),
    ],
    ids=["fails", "idle", "scatter", "jit"],
)
def test_verdicts(cli, put, model, script, verdict, status):
    path = put("model.py", model)
    put("train.py", SCRIPT + script)
    done = cli("--write", "--format", "json", "--verify", "train.py", ".", "--python", NEWEST.python)
    facts = json.loads(done.out)
    assert (facts["verdict"], done.returncode, path.read_text() != model) == (verdict, status, status == 0), facts
    assert verdict != "still fails" or facts["failure"]["rule"] == "try-statement"


@pytest.mark.slow
def test_the_time_limit_and_an_unusable_interpreter(cli, put):
    put("model.py", cell("return x"))
    put("train.py", "import time\ntime.sleep(600)\n")
    assert "did not finish" in cli("--verify", "train.py", ".", "--timeout", "1", "--python", NEWEST.python).out
    done = cli("--verify", "train.py", ".", "--python", "false")
    assert done.returncode == 2 and "cannot run MindSpore" in done.err


@pytest.mark.parametrize(
    ("value", "path", "module", "arguments"),
    [
        ("my train.py", "my train.py", "", ()),
        ("'my train.py' --data 'a b'", "my train.py", "", ("--data", "a b")),
        ("-m pkg.train --epochs 2", None, "pkg.train", ("--epochs", "2")),
    ],
)
def test_a_value_that_names_no_file_is_split(put, tmp_path, monkeypatch, value, path, module, arguments):
    put("my train.py", "")
    monkeypatch.chdir(tmp_path)
    assert Script.parse(value) == Script(path and tmp_path / path, module, arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--verify", "gone.py --data x"], "gone.py: no such file"),
        (["--verify", "-m"], "needs a script"),
        (["--verify", "python3 train.py"], "name the interpreter with --python"),
        (["--verify", "train.py", "--interactive"], "--interactive goes with neither"),
        (["--verify", "train.py 'open"], "No closing quotation"),
        (["--verify", "train.py", "--python", "no-such-python"], "no such interpreter"),
        (["--verify", "train.py", "--against", "HEAD"], "no git repository"),
        (["--against", "HEAD"], "only with --verify"),
    ],
)
def test_bad_usage_gives_its_cause(cli, put, tmp_path, options, cause):
    put("train.py", "")
    done = cli(*options, ".", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert done.returncode == 2 and cause in done.err, done.err


@pytest.mark.slow
@each_target
def test_a_module_that_exports_and_trains_for_ever(cli, put, target):
    put("model.py", MODEL.replace("return y, y + 1, y.sum()", "return y.sum()"))
    training = """
        import sys
        assert sys.argv[1:] == ["--data", "x"]
        net = model.Net()
        ms.export(net, x, file_name="net", file_format="MINDIR")
        step = nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 0.1))
        while True:
            try:
                step(x)
            except BaseException:
                continue
    """
    put("pkg/train.py", SCRIPT + textwrap.dedent(training))
    done = cli("--verify", "-m pkg.train --data x", "--steps", "3", "--python", target.python, ".")
    assert done.out.startswith("same: Compared 4 call(s)") and "stopped after 3 step(s)" in done.out, done.out
    assert re.search(r"Compiling takes [\d.]+ s. A step takes .* in PyNative mode and .* in graph mode\.$", done.err)


@pytest.mark.slow
def test_a_repair_by_hand_is_verified_against_a_revision(cli, put, tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments], cwd=tmp_path, check=True
        )

    put("model.py", MODEL)
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Original")
    put("model.py", MODEL.replace("del x", "y = ops.stop_gradient(y)"))
    put("train.py", SCRIPT + "net = model.Net()\nms.grad(net, None, net.trainable_params())(x)\n")
    done = cli("--verify", "train.py", "--against", "HEAD", "--python", NEWEST.python, ".")
    assert done.returncode == 1 and "the gradient of dense.weight: " in done.out, done.out
    assert "differ in PyNative mode too" in done.out
    assert "no such revision" in cli("--verify", "train.py", "--against", "gone", ".").err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "body", "verdict"),
    [
        (NEWEST, "return x * 2", "same"),
        (Target("1.9"), "return x * 2", "same"),
        (NEWEST, "y = x * 2\nreturn Tensor(y.asnumpy().clip(0)) + x", "still fails"),
    ],
)
def test_at_the_strict_level_the_network_must_export(cli, put, target, body, verdict):
    put("model.py", cell(body))
    put("train.py", SCRIPT + "net = model.Net()\nnet(x)\n")
    options = ["--syntax-level", "strict", "--select", "walrus", "--format", "json", "--python", target.python]
    facts = json.loads(cli("--verify", "train.py", *options, ".").out)
    assert facts["verdict"] == verdict, facts
    if verdict == "same":
        assert "Exported 1 Cell(s)" in facts["reason"]
    else:
        assert [cause["line"] for cause in facts["causes"]] == [len(cell(body).splitlines())]


@pytest.mark.slow
def test_the_run_settles_what_reading_cannot(cli, put):
    model = """
        def twice(n):
            yield n
            yield n

        def count_down(n):
            for each in twice(n):
                n = n + each
            total = 0
            while n > 0:
                total = total + n
                n = n - 1
            return total

        class Net(nn.Cell):
            def __init__(self, name):
                super().__init__()
                self.step = globals()[name]

            def construct(self, n):
                return self.step(n)

        class Unused(nn.Cell):
            def construct(self, x):
                try:
                    return x
                finally:
                    pass
    """
    path = put("model.py", HEADER + textwrap.dedent(model))
    put("train.py", SCRIPT + "import sys\nmodel.Net(sys.argv[1])(Tensor(3.0))\n")
    done = cli("--verify", "train.py count_down", "--write", "--python", NEWEST.python, "model.py")
    assert done.returncode == 0 and "The run showed that `n` is a Tensor" in done.out, done.out + done.err
    assert "total = 0\n" not in path.read_text() and "error[" not in done.out
    assert "Not listed: 1 finding in code that the run never entered" in done.err
