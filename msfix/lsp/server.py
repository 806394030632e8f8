"""The server's state, and when it analyses and publishes."""

import asyncio
import gc
from collections.abc import Iterable, Mapping
from concurrent import futures
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path, uri_scheme

from .. import __version__
from ..errors import MsfixError
from ..sources.notebooks import is_notebook
from ..sources.walk import absolute
from .actions import Review
from .buffers import Buffer, Text
from .disk import Disk
from .lifecycle import Lifecycle
from .positions import Positions
from .workspace import Workspace

DEBOUNCE_SECONDS = 0.03
# How long the first diagnostics wait for the first look at the disk. Without it, they rest on the buffers alone.
PATIENCE_SECONDS = 0.2

_PYTHON_CELLS = types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])


class Server(LanguageServer):
    protocol: Lifecycle

    def __init__(self, overrides: Mapping[str, object]) -> None:
        notebooks = types.NotebookDocumentSyncOptions([_PYTHON_CELLS], save=True)
        super().__init__("msfix", __version__, types.TextDocumentSyncKind.Full, notebooks, protocol_cls=Lifecycle)
        self.files = Workspace([], overrides)
        # By the URI of the file or notebook.
        self.buffers: dict[str, Buffer] = {}
        self._reviews: dict[Path, Review] = {}
        self._due: list[Path] = []
        self._timer: asyncio.TimerHandle | None = None
        self._looking: futures.Future[Disk] | None = None
        self._looks_again = self._has_looked = self._has_waited = False
        self._complaint = ""

    @property
    def positions(self) -> Positions:
        encoding = self.workspace.position_encoding or "utf-16"
        return Positions(getattr(encoding, "value", encoding))

    def path_of(self, uri: str, suffix: str) -> Path:
        """An untitled buffer counts as a file in the first folder, so that its imports and settings resolve."""
        if uri_scheme(uri) == "file" and (name := to_fs_path(uri)):
            # An editor may show a notebook as one text, and then that text is what is checked.
            return Path(name if is_notebook(Path(name)) == (suffix == ".ipynb") else name + suffix)
        folder = self.files.folders[0] if self.files.folders else absolute(Path())
        return folder / f"{quote(uri, safe='')[-100:]}{suffix}"

    def log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"msfix: {message}"))

    def report_server_error(self, error: Exception, source: object) -> None:
        self.log(repr(error))

    def complain(self, error: MsfixError) -> None:
        """Show a fault in the settings, once."""
        if str(error) != self._complaint:
            self._complaint = str(error)
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"msfix: {error}"))

    # Changes

    def take(self, buffer: Buffer, delay: float) -> None:
        """Catch up with a buffer that has been opened or changed."""
        try:
            stale = self.files.edit(buffer.path, buffer.content())
        except MsfixError as error:
            self.log(f"{buffer.path.name}: {error}")
            stale = self.files.close(buffer.path)
        self._schedule([buffer.path, *sorted(stale)], delay)

    def drop(self, uri: str) -> None:
        if buffer := self.buffers.pop(uri, None):
            self._reviews.pop(buffer.path, None)
            self.clear(buffer.texts)
            self._schedule(sorted(self.files.close(buffer.path)), 0)

    def clear(self, texts: Iterable[Text]) -> None:
        for text in texts:
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(text.uri, []))

    def refresh(self) -> None:
        """Look at the disk, in another thread, once all that is due has been published."""
        self._looks_again = True
        self._schedule((), 0)

    def start_looking(self) -> None:
        self._looks_again, self._looking = False, self.thread_pool.submit(self.files.look())
        asyncio.wrap_future(self._looking).add_done_callback(lambda _: self._catch_up(0))

    def wait_for_first_look(self) -> None:
        """A fix may rest on having seen all callers."""
        if not self._has_looked:
            if not self._looking:
                self.start_looking()
            self._catch_up(None)

    def _catch_up(self, patience: float | None) -> None:
        if self._looking and futures.wait([self._looking], patience).done:
            looking, self._looking, self._has_looked = self._looking, None, True
            self._schedule(sorted(self.files.catch_up(looking.result())), 0)

    # Diagnostics

    def _schedule(self, paths: Iterable[Path], delay: float) -> None:
        """Publish these buffers' diagnostics after a pause, before any others. A change starts the pause again."""
        paths = list(paths)
        for path in paths:
            self._reviews.pop(path, None)
        self._due = list(dict.fromkeys([*paths, *self._due]))
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(delay, self._work)

    def _work(self) -> None:
        """Publish for one buffer, and then let the editor speak."""
        if self.protocol.is_shut_down:
            return
        if self._due:
            if not self._has_looked and not self._has_waited:
                self._has_waited = True
                self._catch_up(PATIENCE_SECONDS)
            path = self._due.pop(0)
            self._schedule((), 0)
            for buffer in [each for each in self.buffers.values() if each.path == path]:
                self._publish(buffer)
        elif self._looks_again and not self._looking:
            self.start_looking()

    def _publish(self, buffer: Buffer) -> None:
        review = self.review(buffer)
        for text in buffer.texts:
            published = types.PublishDiagnosticsParams(text.uri, review.diagnostics(text), text.version)
            self.text_document_publish_diagnostics(published)

    def buffer_of(self, uri: str) -> Buffer | None:
        """The buffer that a file or a cell belongs to."""
        return next((each for each in self.buffers.values() if any(text.uri == uri for text in each.texts)), None)

    def review(self, buffer: Buffer) -> Review:
        """The findings of a buffer as it is now."""
        if buffer.path not in self._reviews:
            findings = []
            # Collecting in the middle of an analysis would walk all syntax trees, again and again.
            gc.disable()
            try:
                if buffer.path in self.files.buffers:
                    outcome = self.files.check(buffer.path)
                    findings, self._complaint = outcome.found, ""
                    if outcome.error:
                        self.log(f"{buffer.path.name}: {outcome.error}")
            except MsfixError as error:
                self.complain(error)
            finally:
                asyncio.get_running_loop().call_soon(gc.enable)
            self._reviews[buffer.path] = Review(self.files, buffer, findings, self.positions)
        return self._reviews[buffer.path]
