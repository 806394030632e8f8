"""Speed and memory: python -m tests.tools.benchmark FOLDER [PART...]

The packages are downloaded into FOLDER once. The parts are corpus, large, copies, small, scaling and editor. It needs
pyupgrade and Linux. All times are CPU time, but for the editor's, which are also given by the clock.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.client import LanguageClient

import msfix

from ..harness.samples import HEADER, cell
from .corpus import MSFIX, PACKAGES, copy_of, fetch

LARGE_PACKAGES = ["mindone==0.5.0", "mindnlp==0.3.1"]
EDITOR_FILES = 7000
CHECK = [*MSFIX, "--diff", "--jobs", "1"]
PARSE = "import ast, pathlib\nfor path in pathlib.Path().rglob('*.py'): ast.parse(path.read_bytes())"
BLOCK = '''class Block{0}(nn.Cell):
    """A residual block."""

    def __init__(self, width, gated=True):
        super().__init__()
        self.norm = nn.LayerNorm((width,))
        self.up = nn.Dense(width, width * 4)
        self.down = nn.Dense(width * 4, width)
        self.gated = gated

    def construct(self, x, mask=None):
        hidden = self.up(self.norm(x))
        if self.gated:
            hidden = hidden * ops.sigmoid(hidden)
        if mask is not None:
            hidden = hidden * mask
        out = self.down(hidden)
        return x + out


'''
TENSOR_LOOP = "total{0} = 0\nwhile x.sum() < {0}:\n    x = x + 1\n    total{0} = total{0} + x\ny = y + total{0}\n"
GENERATOR = "def scaled(x):\n    for gain in (1, 2):\n        yield x * gain\n\n\n"
TENSORS = "x: Tensor, y: Tensor"


def model(lines):
    return HEADER + "".join(map(BLOCK.format, range(lines // BLOCK.count("\n"))))


def repeated(statements, times):
    return "".join(map(statements.format, range(times)))


def call_chain(depth):
    links = (f"def f{n}(x):\n    y = x + 1\n    del x\n    return f{n + 1}(y)\n\n\n" for n in range(depth))
    return cell("return f0(x)", before="".join(links))


# For each shape of code: the smaller size, and the source of a size.
SHAPES = {
    "Tensor loops": (10, lambda size: cell(repeated(TENSOR_LOOP, size) + "return y", TENSORS)),
    "generator loops": (
        10,
        lambda size: cell(
            repeated("for part in scaled(x):\n    y = y + part\n", size) + "return y", TENSORS, GENERATOR
        ),
    ),
    "lines before a Tensor loop": (
        100,
        lambda size: cell(repeated("x = x * 2 + {0}\n", size) + TENSOR_LOOP.format(9) + "return y", TENSORS),
    ),
    "del statements": (100, lambda size: cell(repeated("y{0} = x + {0}\ndel y{0}\n", size) + "return x")),
    "calls in a chain": (100, call_chain),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(label, command, folder, repeats=1):
    runs = []
    for _ in range(repeats):
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), f"{label} failed"
        runs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    print("{:<44}{:7.2f} s {:6.0f} MB".format(label, *min(runs)), flush=True)
    return min(runs)


def beside_pyupgrade(source, scratch):
    """pyupgrade's figure is kept beside the packages, since it does not change with msfix."""
    copy, kept = copy_of(source, scratch / "corpus"), source.with_suffix(".json")
    own = measure("msfix --diff --jobs 1", [*CHECK, "."], copy)
    measure("ast.parse", [sys.executable, "-c", PARSE], copy)
    if not kept.exists():
        files = [path.relative_to(copy) for path in copy.rglob("*.py")]
        kept.write_text(json.dumps(measure("pyupgrade", [sys.executable, "-m", "pyupgrade", *files], copy)))
    peer = Cost(*json.loads(kept.read_text()))
    print(f"{own.seconds / peer.seconds:.2f} of pyupgrade's {peer.seconds:.1f} s")


def corpus(folder, scratch):
    beside_pyupgrade(fetch(folder / "four", PACKAGES), scratch)


def large(folder, scratch):
    beside_pyupgrade(fetch(folder / "large", LARGE_PACKAGES), scratch)


def copies(folder, scratch):
    for number in range(10):
        copy_of(fetch(folder / "four", PACKAGES), scratch / str(number))
    # The machine's speed drifts, so the single runs take place while the long one does.
    with ThreadPoolExecutor() as pool:
        ten = pool.submit(measure, "ten copies", [*CHECK, "."], scratch)
        one = statistics.mean(measure(f"copy {each}", [*CHECK, str(each)], scratch).seconds for each in range(10))
    print(f"{ten.result().seconds / one:.1f} times")


def small(folder, scratch):
    (scratch / "model.py").write_text(model(500))
    measure("500 lines, nothing to fix", [*MSFIX, "model.py"], scratch, 5)
    measure("an empty typer command", [sys.executable, "-c", "import typer; typer.run(lambda: None)"], scratch, 5)


def scaling(folder, scratch):
    path = scratch / "model.py"
    for shape, (size, source) in SHAPES.items():
        costs = []
        for number in (size, size * 10):
            path.write_text(source(number))
            costs.append(measure(f"{number} {shape}", [*MSFIX, "--write", "--unsafe", path], scratch))
            assert path.read_text() != source(number) and not msfix.check(path.read_text())
        print(f"{costs[1].seconds / costs[0].seconds:.1f} times")


def editor(folder, scratch):
    """A tree of many projects, each a copy of one of two packages. A real model's file is opened and edited."""
    packages, files, number = fetch(folder / "four", PACKAGES), 0, 0
    while files < EDITOR_FILES:
        for name in ("mindcv", "mindyolo"):
            number += 1
            files += len(list(copy_of(packages / name, scratch / f"project{number}" / name).rglob("*.py")))
    print(f"{files} files in {number} projects")
    asyncio.run(Editor(scratch, scratch / "project1/mindcv/models/resnet.py").session())


class Editor:
    def __init__(self, root, path):
        self.root, self.uri = root, path.as_uri()
        self.text = path.read_text().replace("        return out\n", "        del identity\n        return out\n", 1)
        self.client, self.published = LanguageClient("benchmark", "1"), asyncio.Queue()
        self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.client._server.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    async def timed(self, work):
        """The time by the clock, and the server's CPU time."""
        start, used = time.perf_counter(), self.cpu_seconds()
        await work
        return time.perf_counter() - start, self.cpu_seconds() - used

    async def diagnostics(self, version):
        while (params := await self.published.get()).version != version:
            pass
        assert params.diagnostics

    async def open(self):
        item = types.TextDocumentItem(self.uri, "python", 0, self.text)
        self.client.initialized(types.InitializedParams())
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self.diagnostics(0)

    async def edit(self, version):
        change = types.TextDocumentContentChangeWholeDocument(f"{self.text}# {version}\n")
        document = types.VersionedTextDocumentIdentifier(version, self.uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await self.diagnostics(version)

    async def save(self):
        """A save changes no diagnostic, so this is the time until the server answers again."""
        document = types.TextDocumentIdentifier(self.uri)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(document))
        await self.client.text_document_hover_async(types.HoverParams(document, types.Position(0, 0)))

    async def idle(self):
        used = -1
        while self.cpu_seconds() - used > 0.001:
            used = self.cpu_seconds()
            await asyncio.sleep(1)

    async def session(self):
        await self.client.start_io(*MSFIX, "--lsp")
        await self.client.initialize_async(
            types.InitializeParams(types.ClientCapabilities(), root_uri=self.root.as_uri())
        )
        report("first diagnostics", await self.timed(self.open()))
        print(f"then, in the background: {(await self.timed(self.idle()))[1]:.2f} s CPU")
        edits = [await self.timed(self.edit(version)) for version in range(1, 201)]
        report("an edit, with the pause after it (median)", map(statistics.median, zip(*edits, strict=True)))
        report("a save", await self.timed(self.save()))
        print(f"then, in the background: {(await self.timed(self.idle()))[1]:.2f} s CPU")
        status = Path(f"/proc/{self.client._server.pid}/status").read_text()
        print(f"peak memory: {int(status.partition('VmHWM:')[2].split()[0]) / 1024:.0f} MB")
        await self.client.shutdown_async(None)
        self.client.exit(None)
        await self.client.stop()


def report(label, times):
    print("{:<44}{:7.0f} ms, {:.0f} ms CPU".format(label, *(seconds * 1000 for seconds in times)), flush=True)


def main(folder, *names):
    parts = {part.__name__: part for part in (corpus, large, copies, small, scaling, editor)}
    for name in names or parts:
        print(f"# {name}")
        with tempfile.TemporaryDirectory() as scratch:
            # An installed msfix starts from compiled modules.
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            subprocess.run([*MSFIX, "--explain"], stdout=subprocess.DEVNULL, check=True)
            parts[name](Path(folder).resolve(), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
