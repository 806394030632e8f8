"""The protocol: which message leads to which analysis."""

import asyncio
import gc
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path, uri_scheme

from .. import __version__
from ..engine.configuration import updated
from ..errors import MsfixError
from ..settings import Settings
from .actions import FIX_ALL, QUICK_FIX, Review
from .positions import Positions
from .workspace import Workspace

DEBOUNCE_SECONDS = 0.1


class Server(LanguageServer):
    def __init__(self, overrides: Mapping[str, object]) -> None:
        super().__init__("msfix", __version__, types.TextDocumentSyncKind.Full)
        self.files = Workspace([], overrides)
        self._reviews: dict[str, Review] = {}
        self._pending: dict[str, None] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._complaint = ""

    def path_of(self, uri: str) -> Path:
        """An untitled buffer counts as a file in the first folder, so that its imports and settings resolve."""
        if uri_scheme(uri) == "file" and (path := to_fs_path(uri)):
            return Path(path)
        return next(iter(self.files.folders), Path.cwd()) / f"{quote(uri, safe='')[-100:]}.py"

    def log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"msfix: {message}"))

    def report_server_error(self, error: Exception, source: object) -> None:
        self.log(repr(error))

    def complain(self, error: MsfixError) -> None:
        """Show a fault in the settings, once."""
        if str(error) != self._complaint:
            self._complaint = str(error)
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"msfix: {error}"))

    def take(self, uri: str) -> None:
        self._reviews.pop(uri, None)
        try:
            self.files.edit(self.path_of(uri), self.workspace.get_text_document(uri).source)
        except MsfixError as error:
            self.files.edit(self.path_of(uri), "")
            self.log(f"{uri}: {error}")

    def drop(self, uri: str) -> None:
        self._reviews.pop(uri, None)
        self._pending.pop(uri, None)
        self.files.close(self.path_of(uri))
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def schedule(self, uris: Iterable[str], delay: float) -> None:
        """Publish these buffers' diagnostics after a pause. A further change starts the pause again."""
        for uri in uris:
            self._reviews.pop(uri, None)
            self._pending[uri] = None
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(delay, self._publish)

    def refresh(self, first: str | None = None) -> None:
        self.files.refresh()
        self.schedule([*([first] if first else []), *(each.uri for each in self.workspace.text_documents.values())], 0)

    def _publish(self) -> None:
        # Collecting in the middle of an analysis would walk the syntax trees of the whole workspace.
        gc.disable()
        pending, self._pending = self._pending, {}
        for review in filter(None, map(self.review, pending)):
            diagnostics = list(map(review.diagnostic, review.findings))
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(review.uri, diagnostics, review.version)
            )
        gc.enable()

    def review(self, uri: str) -> Review | None:
        """The findings of an open buffer as it is now."""
        path = self.path_of(uri)
        if uri not in self._reviews and path in self.files.buffers:
            findings = []
            try:
                outcome = self.files.check(path)
                findings, self._complaint = outcome.found, ""
                if outcome.error:
                    self.log(f"{path.name}: {outcome.error}")
            except MsfixError as error:
                self.complain(error)
            encoding = self.workspace.position_encoding or "utf-16"
            version = self.workspace.get_text_document(uri).version
            self._reviews[uri] = Review(
                uri, path, version, self.files.source(path), findings, Positions(getattr(encoding, "value", encoding))
            )
        return self._reviews.get(uri)


def initialize(server: Server, params: types.InitializeParams) -> None:
    uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
    server.files.folders = [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]
    options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
    try:
        updated(Settings(), options)
        server.files.overrides = {**server.files.overrides, **options}
    except MsfixError as error:
        server.complain(MsfixError(f"initializationOptions: {error}"))


def initialized(server: Server, params: types.InitializedParams) -> None:
    capabilities = server.client_capabilities.workspace
    if (
        capabilities
        and capabilities.did_change_watched_files
        and capabilities.did_change_watched_files.dynamic_registration
    ):
        watchers = [types.FileSystemWatcher(pattern) for pattern in ("**/pyproject.toml", "**/*.py")]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        server.client_register_capability(
            types.RegistrationParams([types.Registration("msfix", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)])
        )


def opened(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    server.take(params.text_document.uri)
    server.refresh(params.text_document.uri)


def changed(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.take(uri)
    others = (each.uri for each in server.workspace.text_documents.values())
    server.schedule(
        [uri, *(each for each in others if server.files.may_affect(server.path_of(uri), server.path_of(each)))],
        DEBOUNCE_SECONDS,
    )


def closed(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    server.drop(params.text_document.uri)
    server.refresh()


def saved(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


def files_changed(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    if any(server.path_of(change.uri) not in server.files.buffers for change in params.changes):
        server.refresh()


def folders_changed(server: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    server.files.folders = [server.path_of(folder.uri) for folder in server.workspace.folders.values()]
    server.refresh()


def code_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    review, capabilities = server.review(params.text_document.uri), server.client_capabilities.workspace
    versioned = bool(capabilities and capabilities.workspace_edit and capabilities.workspace_edit.document_changes)
    try:
        return list(review.actions(server.files, params, versioned)) if review else []
    except MsfixError as error:
        server.log(str(error))
        return []


def hover(server: Server, params: types.HoverParams) -> types.Hover | None:
    review, capabilities = server.review(params.text_document.uri), server.client_capabilities.text_document
    formats = capabilities.hover.content_format if capabilities and capabilities.hover else None
    return review.hover(params.position, types.MarkupKind.Markdown in (formats or ())) if review else None


def serve(overrides: Mapping[str, object]) -> int:
    server = Server(overrides)
    server.feature(types.INITIALIZE)(initialize)
    server.feature(types.INITIALIZED)(initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(closed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(files_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(folders_changed)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([QUICK_FIX, FIX_ALL]))(code_actions)
    server.feature(types.TEXT_DOCUMENT_HOVER)(hover)
    server.start_io()
    return 0
