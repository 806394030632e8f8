"""The protocol: what each message from the editor leads to."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from ..engine.configuration import updated
from ..errors import MsfixError
from ..settings import Settings
from .actions import FIX_ALL, QUICK_FIX
from .buffers import Buffer, Text
from .server import DEBOUNCE_SECONDS, Server
from .workspace import Workspace

_WATCHED = ("**/pyproject.toml", "**/*.py", "**/*.ipynb")


def initialize(server: Server, params: types.InitializeParams) -> None:
    options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
    try:
        updated(Settings(), options)
    except MsfixError as error:
        server.complain(MsfixError(f"initializationOptions: {error}"))
        options = {}
    uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
    server.files = Workspace(_paths(uris), {**server.files.overrides, **options})


def _paths(uris: Iterable[str]) -> list[Path]:
    return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]


def initialized(server: Server, params: types.InitializedParams) -> None:
    server.start_looking()
    capabilities = server.client_capabilities.workspace
    watching = capabilities and capabilities.did_change_watched_files
    if watching and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions(list(map(types.FileSystemWatcher, _WATCHED)))
        server.client_register_capability(
            types.RegistrationParams([types.Registration("msfix", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)])
        )


def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    _open(server, item.uri, Buffer(server.path_of(item.uri, ".py"), [Text(item.uri, item.version, item.text)]))


def _open(server: Server, uri: str, buffer: Buffer) -> None:
    server.buffers[uri] = buffer
    server.take(buffer, 0)
    server.refresh()


def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if buffer := server.buffer_of(params.text_document.uri):
        _change(server, buffer, params.text_document, params.content_changes)
        server.take(buffer, DEBOUNCE_SECONDS)


def _change(
    server: Server,
    buffer: Buffer,
    document: types.VersionedTextDocumentIdentifier,
    changes: Iterable[types.TextDocumentContentChangeEvent],
) -> None:
    for text in (each for each in buffer.texts if each.uri == document.uri):
        text.version = document.version
        for change in changes:
            text.content = server.positions.changed(text.content, change)


def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.drop(params.text_document.uri)
    server.refresh()


def notebook_opened(server: Server, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook = params.notebook_document
    texts = _cells(notebook.cells, params.cell_text_documents, ())
    _open(server, notebook.uri, Buffer(server.path_of(notebook.uri, ".ipynb"), texts))


def _cells(
    cells: Iterable[types.NotebookCell], new: Iterable[types.TextDocumentItem], old: Iterable[Text]
) -> list[Text]:
    texts = {text.uri: text for text in old}
    texts |= {item.uri: Text(item.uri, item.version, item.text, item.language_id == "python") for item in new}
    return [texts.get(cell.document) or Text(cell.document, None, "", False) for cell in cells]


def notebook_changed(server: Server, params: types.DidChangeNotebookDocumentParams) -> None:
    buffer, cells = server.buffers.get(params.notebook_document.uri), params.change.cells
    if not buffer or not cells or not (cells.structure or cells.text_content):
        return
    if structure := cells.structure:
        array, before = structure.array, list(buffer.texts)
        added = _cells(array.cells or (), structure.did_open or (), before)
        buffer.texts[array.start : array.start + array.delete_count] = added
        server.clear(text for text in before if text not in buffer.texts)
    for each in cells.text_content or ():
        _change(server, buffer, each.document, each.changes)
    server.take(buffer, DEBOUNCE_SECONDS)


def notebook_closed(server: Server, params: types.DidCloseNotebookDocumentParams) -> None:
    server.drop(params.notebook_document.uri)
    server.refresh()


def disk_changed(server: Server, params: object) -> None:
    server.refresh()


def folders_changed(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    server.files.folders = _paths(folder.uri for folder in server.workspace.folders.values())
    server.refresh()


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, capabilities = params.text_document.uri, server.client_capabilities.workspace
    versioned = bool(capabilities and capabilities.workspace_edit and capabilities.workspace_edit.document_changes)
    if not (buffer := server.buffer_of(uri)):
        return []
    if params.context.only or server.review(buffer).touching(uri, params.range):
        server.wait_for_first_look()
    try:
        return list(server.review(buffer).actions(params, versioned))
    except MsfixError as error:
        server.log(str(error))
        return []


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    uri, capabilities = params.text_document.uri, server.client_capabilities.text_document
    formats = capabilities.hover.content_format if capabilities and capabilities.hover else None
    if not (buffer := server.buffer_of(uri)):
        return None
    return server.review(buffer).hover(uri, params.position, types.MarkupKind.Markdown in (formats or ()))


def serve(overrides: Mapping[str, object]) -> int:
    """The exit status is 0 after `shutdown`, and otherwise 1."""
    # Editors send a cell's changes as ranges, which pygls complains of. Its copy of the text is not used.
    logging.getLogger("pygls.workspace").setLevel(logging.CRITICAL)
    server = Server(overrides)
    server.feature(types.INITIALIZE)(initialize)
    server.feature(types.INITIALIZED)(initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(disk_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(closed)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)(notebook_opened)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)(notebook_changed)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_SAVE)(disk_changed)
    server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)(notebook_closed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(disk_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(folders_changed)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))(code_actions)
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)
    server.start_io()
    return 0 if server.protocol.is_shut_down else 1
