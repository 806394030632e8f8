"""Speed beside peers: python -m tests.tools.benchmark FOLDER [PART...]

FOLDER holds the corpus, as for tests.tools.corpus. The parts are corpus, copies, small, scaling and editor. It needs
pyupgrade and ruff, and Linux.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from ..harness.samples import HEADER, cell
from .corpus import MSFIX, copy_of, fetch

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


def model(lines):
    return HEADER + "".join(map(BLOCK.format, range(lines // BLOCK.count("\n"))))


def measure(label, command, folder, repeats=1):
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1), f"{label} failed"
        runs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024))
    print("{:<34}{:7.2f} s CPU {:7.2f} s wall {:6.0f} MB".format(label, *min(runs)), flush=True)


def corpus(source, folder):
    copy = copy_of(source, folder / "corpus")
    measure("msfix --diff --jobs 1", [*MSFIX, "--diff", "--jobs", "1", "."], copy, 2)
    measure("msfix --diff", [*MSFIX, "--diff", "."], copy)
    measure("ast.parse", [sys.executable, "-c", PARSE], copy)
    measure("ruff check", [sys.executable, "-m", "ruff", "check", "--no-cache", "."], copy)
    measure("pyupgrade", [sys.executable, "-m", "pyupgrade", *copy.rglob("*.py")], copy)


def copies(source, folder):
    for number in range(10):
        copy_of(source, folder / str(number))
    measure("ten copies, --jobs 1", [*MSFIX, "--diff", "--jobs", "1", "."], folder)


def small(source, folder):
    (folder / "model.py").write_text(model(500))
    measure("500 lines, nothing to fix", [*MSFIX, "model.py"], folder, 9)
    measure("an empty typer command", [sys.executable, "-c", "import typer; typer.run(lambda: None)"], folder, 9)


def scaling(source, folder):
    for size in (1000, 2000):
        (folder / "fixes.py").write_text(cell("".join(f"y{n} = x + {n}\ndel y{n}\n" for n in range(size)) + "return x"))
        chain = "".join(f"def f{n}(x):\n    y = x + 1\n    del x\n    return f{n + 1}(y)\n\n\n" for n in range(size))
        (folder / "chain.py").write_text(cell("return f0(x)", before=chain))
        measure(f"{size} fixes in one function", [*MSFIX, "--diff", "fixes.py"], folder, 2)
        measure(f"a call chain {size} deep", [*MSFIX, "--diff", "chain.py"], folder, 2)


def editor(source, folder):
    asyncio.run(_type(copy_of(source, folder / "project")))


async def _type(project):
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    # The pause is taken out, so that 1,000 edits need not wait for it.
    await client.start_io(sys.executable, "-c", "import msfix.lsp.server as s; s.DEBOUNCE_SECONDS = 0; s.serve({})")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=project.as_uri()))
    uri, text, times = (
        (project / "edited.py").as_uri(),
        model(1000).replace("return x + out", "del mask; return out", 1),
        [],
    )
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 0, text)))
    assert (await published.get()).diagnostics
    for version in range(1, 1001):
        start, change = time.perf_counter(), types.TextDocumentContentChangeWholeDocument(f"{text}# {version}\n")
        client.text_document_did_change(
            types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(version, uri), [change])
        )
        await published.get()
        times.append(time.perf_counter() - start)
        if version in (100, 1000):
            pages = int(Path(f"/proc/{client._server.pid}/statm").read_text().split()[1])
            print(f"after {version} edits: median {statistics.median(times) * 1000:.0f} ms, {pages / 256:.0f} MB")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


if __name__ == "__main__":
    for part in sys.argv[2:] or ("corpus", "copies", "small", "scaling", "editor"):
        with tempfile.TemporaryDirectory() as scratch:
            globals()[part](fetch(sys.argv[1]), Path(scratch))
