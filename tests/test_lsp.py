"""The language server, through the protocol with a real client, and in Neovim."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest
import pytest_lsp
from harness.fixtures import FOLDER, code_block
from harness.samples import BROKEN, HEADER, MENDED, cell
from lsprotocol import types

import msfix
from msfix.engine.registry import rules
from msfix.sources.text import split_lines

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(999, 0))


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[sys.executable, "-m", "msfix", "--lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


async def start(client, folder, encoding="utf-16", options=None):
    capabilities = types.ClientCapabilities(
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        workspace=types.WorkspaceClientCapabilities(
            workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
        ),
        text_document=types.TextDocumentClientCapabilities(
            hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
        ),
        notebook_document=types.NotebookDocumentClientCapabilities(types.NotebookDocumentSyncClientCapabilities()),
    )
    await client.initialize_session(
        types.InitializeParams(capabilities, root_uri=folder.as_uri(), initialization_options=options)
    )


async def published(client, uri):
    client.diagnostics.pop(uri, None)
    async with asyncio.timeout(60):
        while uri not in client.diagnostics:
            await asyncio.sleep(0.01)
    return list(client.diagnostics[uri])


async def settles(client, uri, codes):
    """Wait until a document's diagnostics are of these rules."""
    async with asyncio.timeout(60):
        while uri not in client.diagnostics or [each.code for each in client.diagnostics[uri]] != codes:
            await asyncio.sleep(0.01)
    return client.diagnostics[uri]


async def opened(client, uri, text):
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 1, text)))
    return await published(client, uri)


def change(client, uri, text, version=2):
    document = types.VersionedTextDocumentIdentifier(version, uri)
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangeWholeDocument(text)])
    )


async def actions(client, uri, only=None, where=EVERYWHERE):
    params = types.CodeActionParams(types.TextDocumentIdentifier(uri), where, types.CodeActionContext([], only))
    return list(await client.text_document_code_action_async(params))


def applied(text, action, codec="utf-16-le", unit=2, document=0):
    lines = [line.encode(codec) for line in split_lines(text)]
    data = b"".join(lines)
    for edit in reversed(action.edit.document_changes[document].edits):
        start, end = (
            len(b"".join(lines[: at.line])) + at.character * unit for at in (edit.range.start, edit.range.end)
        )
        data = data[:start] + edit.new_text.encode(codec) + data[end:]
    return data.decode(codec)


@pytest.mark.parametrize(
    ("encoding", "codec", "unit"), [("utf-8", "utf-8", 1), ("utf-16", "utf-16-le", 2), ("utf-32", "utf-32-le", 4)]
)
async def test_positions(client, tmp_path, encoding, codec, unit):
    await start(client, tmp_path, encoding)
    uri, text = (
        (tmp_path / "模 型.py").as_uri(),
        cell("a = '\f\u2028'\n中 = '😀'; del x").replace("\u2028        ", "\u2028").replace("\n", "\r\n"),
    )
    [diagnostic] = await opened(client, uri, text)
    assert (diagnostic.code, diagnostic.range.start.line) == ("del-statement", 7)
    assert diagnostic.range.start.character == len("        中 = '😀'; ".encode(codec)) // unit
    assert applied(text, (await actions(client, uri))[0], codec, unit) == text.replace("del x", "x = None")


async def test_actions_and_hover_in_an_untitled_buffer(client, tmp_path):
    await start(client, tmp_path)
    uri = "untitled:Untitled-1"
    await opened(client, uri, BROKEN)
    fix, ignore = await actions(client, uri, ["quickfix"])
    assert fix.is_preferred and fix.edit.document_changes[0].text_document.version == 1
    assert not msfix.check(applied(BROKEN, ignore))
    assert [applied(BROKEN, each) for each in await actions(client, uri, ["source.fixAll"])] == [MENDED]
    assert not await actions(client, uri, where=types.Range(types.Position(0, 0), types.Position(1, 0)))
    hover = await client.text_document_hover_async(
        types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(7, 9))
    )
    assert rules()["del-statement"].explanation in hover.contents.value and "\\`" not in hover.contents.value


async def test_hover_keeps_the_authors_text_from_being_markup(client, tmp_path):
    await start(client, tmp_path)
    await opened(client, "untitled:a", cell("del x['`[a](b)']\nreturn x"))
    params = types.HoverParams(types.TextDocumentIdentifier("untitled:a"), types.Position(6, 9))
    text = (await client.text_document_hover_async(params)).contents.value
    assert "[a](b)" not in "".join(text.replace("\\`", "").split("`")[::2])


async def test_an_unsafe_fix_is_labelled_and_not_applied_on_save(client, tmp_path):
    await start(client, tmp_path)
    await opened(client, "untitled:a", (FOLDER / "try-statement/example.py").read_text())
    fix, _ = await actions(client, "untitled:a")
    assert "unsafe: The `finally`" in fix.title and not fix.is_preferred


async def test_typing_and_closing(client, tmp_path):
    await start(client, tmp_path)
    await opened(client, "untitled:a", BROKEN)
    for version in range(2, 50):
        change(client, "untitled:a", BROKEN + "def (" * (version == 49), version)
    assert not await actions(client, "untitled:a") and not await published(client, "untitled:a") and not client.messages
    change(client, "untitled:a", BROKEN, 50)
    assert await published(client, "untitled:a")
    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier("untitled:a")))
    assert not await published(client, "untitled:a")


async def test_other_files_and_unsaved_buffers(client, put, tmp_path):
    net = put("net.py", cell("return helper(x)", before="from util import helper\n"))
    util = put("util.py", "def helper(x):\n    return x\n").as_uri()
    await start(client, tmp_path)
    await opened(client, util, "def helper(x):\n    del x\n")
    [diagnostic] = await settles(client, util, ["del-statement"])
    assert diagnostic.related_information[0].location.uri == net.as_uri()
    await opened(client, net.as_uri(), net.read_text())
    change(client, net.as_uri(), HEADER)
    await settles(client, util, [])


async def test_a_save_catches_up_with_the_disk(client, put, tmp_path):
    util = put("util.py", "def helper(x):\n    del x\n")
    await start(client, tmp_path)
    assert not await opened(client, util.as_uri(), util.read_text())
    put("net.py", cell("return helper(x)", before="from util import helper\n"))
    client.text_document_did_save(types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(util.as_uri())))
    await settles(client, util.as_uri(), ["del-statement"])


def typed(line, start, end, text):
    place = types.Range(types.Position(line, start), types.Position(line, end))
    return types.TextDocumentContentChangePartial(place, text)


async def test_a_change_by_its_range(client, tmp_path):
    await start(client, tmp_path)
    assert not await opened(client, "untitled:a", "# \f\u2028\n" + cell("y = '😀'; pass\nreturn y"))
    document = types.VersionedTextDocumentIdentifier(2, "untitled:a")
    client.text_document_did_change(types.DidChangeTextDocumentParams(document, [typed(7, 18, 22, "del x")]))
    [diagnostic] = await settles(client, "untitled:a", ["del-statement"])
    assert diagnostic.range == typed(7, 18, 23, "").range


async def test_notebook_cells(client, tmp_path):
    await start(client, tmp_path)
    uri = (tmp_path / "n.ipynb").as_uri()
    texts = {
        "cell:imports": "%matplotlib inline\nfrom mindspore import nn",
        "cell:prose": "pip install mindspore",
        "cell:helper": "def helper(x):\n    del x",
        "cell:net": cell("return helper(x)").removeprefix(HEADER),
    }
    cells = [types.NotebookCell(types.NotebookCellKind.Code, name) for name in texts]
    items = [types.TextDocumentItem(name, "python", 1, text) for name, text in texts.items()]
    notebook = types.NotebookDocument(uri, "jupyter-notebook", 1, cells)
    client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
    [diagnostic] = await settles(client, "cell:helper", ["del-statement"])
    assert diagnostic.range == typed(1, 4, 9, "").range and diagnostic.related_information[0].location.uri == "cell:net"
    fix, ignore = await actions(client, "cell:helper", ["quickfix"])
    assert applied(texts["cell:helper"], fix) == "def helper(x):\n    x = None"
    assert applied(texts["cell:helper"], ignore).endswith("del x  # msfix: ignore[del-statement]")

    def change_cells(**changes):
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        identifier = types.VersionedNotebookDocumentIdentifier(2, uri)
        client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(identifier, event))

    helper = types.VersionedTextDocumentIdentifier(2, "cell:helper")
    change_cells(text_content=[types.NotebookDocumentCellContentChanges(helper, [typed(1, 9, 9, "\n    import os")])])
    await settles(client, "cell:helper", ["del-statement", "local-import"])
    change_cells(structure=types.NotebookDocumentCellChangeStructure(types.NotebookCellArrayChange(3, 1)))
    await settles(client, "cell:helper", [])
    assert not client.log_messages


async def test_a_notebook_opened_as_text(client, tmp_path):
    await start(client, tmp_path)
    assert not await opened(client, (tmp_path / "raw.ipynb").as_uri(), '{"cells": [')
    assert await opened(client, (tmp_path / "converted.IPYNB").as_uri(), BROKEN)
    assert not client.log_messages


@pytest.mark.parametrize(
    ("methods", "errors", "status"),
    [
        (["initialize", "shutdown", "workspace/symbol"], [None, None, -32600], 0),
        (["workspace/symbol", "initialize"], [-32002, None], 1),
        (["initialize", "textDocument/hover", "shutdown"], [None, -32602, None], 0),
    ],
)
def test_the_life_cycle(cli, methods, errors, status):
    params = {"initialize": {"params": {"capabilities": {}}}, "workspace/symbol": {"params": {"query": ""}}}
    requests = [{"id": number, "method": method, **params.get(method, {})} for number, method in enumerate(methods)]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in [*requests, {"method": "exit"}]]
    done = cli("--lsp", stdin="".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode())
    answers = [json.loads(part.partition("\r\n\r\n")[2]) for part in done.out.split("Content-Length")[1:]]
    assert [answer.get("error", {}).get("code") for answer in answers if "id" in answer] == errors
    assert done.returncode == status


async def test_settings(client, put, tmp_path):
    await start(client, tmp_path, options={"ignore": ["del-statement"]})
    uri = (tmp_path / "m.py").as_uri()
    assert not await opened(client, uri, cell("y: int = 1\ndel x\nreturn y"))
    event = types.FileEvent(
        put("pyproject.toml", '[tool.msfix]\ntarget = "2.0"\n').as_uri(), types.FileChangeType.Created
    )
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await settles(client, uri, ["annotated-assignment"])


NEOVIM = """
assert(vim.wait(30000, function() return #vim.diagnostic.get(0) > 0 end))
local first, tick = vim.diagnostic.get(0)[1], vim.b.changedtick
vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
assert(vim.wait(30000, function() return vim.b.changedtick ~= tick end))
vim.cmd("write")
"""


@pytest.mark.parametrize("rule", [name for name, rule in rules().items() if rule.every_target])
def test_neovim_gives_the_text_of_write(cli, put, tmp_path, rule):
    if not (neovim := shutil.which("nvim")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Neovim is not installed")
    source = (FOLDER / rule / "example.py").read_bytes()
    edited, written = put("editor/m.py", source), put("command/m.py", source)
    setup, act = put("init.lua", code_block("editors.md", "lua")), put("act.lua", NEOVIM)
    command = [neovim, "--headless", "--clean", "-u", setup, "-n", "m.py", "-c", f"luafile {act}", "-c", "qa!"]
    search = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": search, "XDG_STATE_HOME": str(tmp_path)}
    subprocess.run(command, cwd=edited.parent, env=environment, stdin=subprocess.DEVNULL, timeout=90, check=True)
    cli("--write", written)
    assert edited.read_bytes() == written.read_bytes() != source
