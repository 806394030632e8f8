"""After any sequence of edits, the editor's findings are those of the command line."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from harness.samples import HEADER, cell

from msfix.engine.batch import plan
from msfix.engine.configuration import Configurations
from msfix.engine.selection import select
from msfix.lsp.workspace import Workspace

LOOP = "k = 0\nwhile k < n:\n    x = x + 1\n    k += 1\nreturn x"
FORMS = {
    "net.py": [
        HEADER,
        cell("return middle(x)", before="from lib.middle import middle\n"),
        cell("return x", before="from lib.middle import middle\n"),
        cell("return self.step(x)", before="from base import Base\n").replace("nn.Cell", "Base"),
        cell(LOOP, "x, n"),
        cell("return self.f(x)") + "\n    def __init__(self, f):\n        super().__init__()\n        self.f = f\n",
        cell("return lib.inner(x)", before="import lib\n"),
        "class Net(",
    ],
    "base.py": [
        HEADER + "class Base(nn.Cell):\n    def step(self, x):\n        del x\n",
        "class Base:\n    def step(self, x):\n        del x\n",
        HEADER + "class Base(nn.Cell):\n    def __init__(self):\n        self.steps = [nn.Dense(1, 1)]\n",
    ],
    "train.py": [
        "",
        "from net import Net\nnet = Net()\ndef main(x):\n    return net(x, 2)\n",
        HEADER + "from net import Net\nNet()(Tensor(1.0), Tensor(2))\n",
        "from net import Net\nfrom lib.inner import inner\nNet(inner)\n",
        HEADER + "from lib.middle import *\nms.grad(middle)\n",
        "import net\nimport lib.inner\nnet.middle = lib.inner.inner\n",
    ],
    "lib/__init__.py": ["", "from .inner import inner\n"],
    "lib/middle.py": [
        "def middle(x):\n    del x\n",
        "from .inner import inner\ndef middle(x):\n    return inner(x)\n",
        "from .inner import inner\ndef middle(x):\n    return x\n",
    ],
    "lib/inner.py": [
        "def inner(x):\n    del x\n",
        "def inner(x):\n    return x\n",
        "from lib import middle\ndef inner(x):\n    import os\n    return middle.middle(x)\n",
    ],
}


def comparable(findings, root):
    def relative(item):
        return item.path.relative_to(root)

    return [
        (replace(each, path=relative(each), chain=()), [(relative(a), *a[1:]) for a in each.chain]) for each in findings
    ]


def on_the_command_line(folder):
    tasks = plan(select([folder], Configurations({})).files, fix=False)
    return {outcome.path: comparable(outcome.found, folder) for task in tasks for outcome in task.run()}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("seed", range(6))
def test_the_editor_agrees_with_the_command_line(tmp_path, seed):
    chance, live, saved = random.Random(seed), tmp_path / "live", tmp_path / "saved"
    for name, forms in FORMS.items():
        write(live / name, chance.choice(forms))
    workspace, shown, seen = Workspace([live], {}), {}, 0
    workspace.catch_up(workspace.look()())
    for step in range(40):
        name = chance.choice(list(FORMS))
        path, text = live / name, chance.choice(FORMS[name]) + "#" * step
        action = chance.choices(["type", "close", "write", "delete", "fix"], [10, 2, 3, 1, 1])[0]
        stale = set()
        if action == "type":
            stale = workspace.edit(path, text)
        elif action == "close":
            stale = workspace.close(path)
        elif action == "fix" and path in workspace.buffers:
            workspace.fixed(path)
            stale = {path}
        elif action != "fix":
            write(path, text) if action == "write" else path.unlink(missing_ok=True)
            stale = workspace.catch_up(workspace.look()())
        for each in chance.sample(sorted(stale), len(stale)):
            shown[each] = comparable(workspace.check(each).found, live)

        shutil.rmtree(saved, ignore_errors=True)
        shutil.copytree(live, saved)
        for each, document in workspace.buffers.items():
            write(saved / each.relative_to(live), document.source.raw)
        expected = on_the_command_line(saved)
        for each in workspace.buffers:
            assert shown[each] == expected[saved / each.relative_to(live)], (step, action, name)
            seen += len(shown[each])
    assert seen


def test_a_file_that_no_import_ties_in_changes_nothing(put, tmp_path):
    net = put("net.py", cell("return self.f(x)") + "\n    def f(self, x):\n        return x\n")
    before = on_the_command_line(tmp_path)[net]
    put("other.py", "def broken(x):\n    del x\ndef patch(model):\n    model.f = broken  # lambda\n")
    assert on_the_command_line(tmp_path) == {net: before, Path(tmp_path, "other.py"): []}
