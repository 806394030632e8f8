"""--verify on real compilers."""

import json
import os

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


@each_target
def test_each_kind_of_wrong_rewrite_is_caught(put, tmp_path, target):
    wrong = MODEL.replace("del x", "pass").replace("self.seen + 1", "self.seen")
    wrong = wrong.replace("y, y + 1, y.sum()", "ops.stop_gradient(y), y + 2, y.sum().astype(ms.float16)")
    model, options = put("model.py", MODEL), Options(Script(put("train.py", TRAIN)), target.python)
    with sandboxed_runner(options, [tmp_path], print) as runner:
        value, dtype, gradient, update = runner.compiled({model: wrong.encode()}, runner.reference({})).differences
    assert value.startswith("call 1 (Net)[1]: 2 of 2 values differ, by up to 1") and "is float16" in dtype
    assert gradient.startswith("call 2 (a gradient function)") and "(seen)" in update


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


def test_the_time_limit_and_an_unusable_interpreter(cli, put):
    put("model.py", cell("return x"))
    put("train.py", "import time\ntime.sleep(600)\n")
    assert "did not finish" in cli("--verify", "train.py", ".", "--timeout", "1", "--python", NEWEST.python).out
    done = cli("--verify", "train.py", ".", "--python", "false")
    assert done.returncode == 2 and "cannot run MindSpore" in done.err
