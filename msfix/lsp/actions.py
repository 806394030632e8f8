"""A buffer's findings as diagnostics, code actions and hovers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsprotocol import types

from ..engine.findings import Finding, Link
from ..engine.registry import rules
from ..engine.suppression import suppressing_edit
from .buffers import Buffer, Text
from .positions import Positions
from .workspace import Workspace

FIX_ALL = "source.fixAll.msfix"
QUICK_FIX = types.CodeActionKind.QuickFix.value
_CODE_OR_MARKUP = re.compile(r"(`[^`\n]+`)|[\\`*_\[\]<>&#!|~]")


@dataclass(frozen=True)
class Review:
    """The findings of one version of one buffer."""

    workspace: Workspace
    buffer: Buffer
    findings: list[Finding]
    positions: Positions

    def _range(self, finding: Finding) -> types.Range:
        source = self.workspace.buffers[self.buffer.path].source
        return self.positions.range(source, *finding.span, finding.line - 1)

    def _location(self, link: Link) -> types.Location:
        uri = self.buffer.text_of(link.cell).uri if link.path == self.buffer.path else link.path.as_uri()
        start = types.Position(link.line - 1, 0)
        return types.Location(uri, types.Range(start, start))

    def _diagnostic(self, finding: Finding) -> types.Diagnostic:
        is_error = finding.severity == "error"
        return types.Diagnostic(
            range=self._range(finding),
            message=finding.message if finding.fix else f"{finding.message} {finding.help}",
            severity=types.DiagnosticSeverity.Error if is_error else types.DiagnosticSeverity.Warning,
            code=finding.rule,
            source="msfix",
            related_information=[
                types.DiagnosticRelatedInformation(self._location(link), link.text) for link in finding.chain
            ],
        )

    def _within(self, uri: str) -> list[Finding]:
        return [each for each in self.findings if self.buffer.text_of(each.cell).uri == uri]

    def diagnostics(self, text: Text) -> list[types.Diagnostic]:
        return list(map(self._diagnostic, self._within(text.uri)))

    def touching(self, uri: str, wanted: types.Range) -> list[Finding]:
        ranges = ((each, self._range(each)) for each in self._within(uri))
        return [each for each, place in ranges if place.start <= wanted.end and wanted.start <= place.end]

    def hover(self, uri: str, position: types.Position, markdown: bool) -> types.Hover | None:
        findings = self.touching(uri, types.Range(position, position))
        if not findings:
            return None
        quote = _as_markdown if markdown else str
        texts = (
            f"{each.rule}: {quote(each.message)}\n\n{rules()[each.rule].explanation}\n\n{quote(each.help)}".strip()
            for each in findings
        )
        kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
        return types.Hover(types.MarkupContent(kind, "\n\n---\n\n".join(texts)), self._range(findings[0]))

    def actions(self, params: types.CodeActionParams, versioned: bool) -> Iterator[types.CodeAction]:
        path, only = self.buffer.path, [getattr(each, "value", each) for each in params.context.only or ()]
        touched = self.touching(params.text_document.uri, params.range) if _is_wanted(QUICK_FIX, only) else []
        for finding in (each for each in touched if each.fix):
            caveat = f" (unsafe: {finding.help.removesuffix('.')})" if finding.fix == "unsafe" else ""
            edit = self._edit(self.workspace.fixed(path, finding, self.findings), versioned)
            title, is_preferred = f"Fix {finding.rule}{caveat}", finding.fix == "safe"
            yield types.CodeAction(title, QUICK_FIX, [self._diagnostic(finding)], is_preferred, edit=edit)
        for finding in touched:
            document = self.workspace.buffers[path]
            silenced = document.source.edited([suppressing_edit(document.source, finding.comment_line, finding.rule)])
            title, edit = f"Ignore {finding.rule} on this line", self._edit(document.render(silenced), versioned)
            yield types.CodeAction(title, QUICK_FIX, [self._diagnostic(finding)], False, edit=edit)
        # Editors ask at every move of the cursor, so the whole file is fixed only on request or at a finding.
        if _is_wanted(FIX_ALL, only) and (only or touched) and any(each.fix == "safe" for each in self.findings):
            edit = self._edit(self.workspace.fixed(path), versioned)
            yield types.CodeAction("Apply all safe msfix fixes", FIX_ALL, None, False, edit=edit)

    def _edit(self, data: bytes, versioned: bool) -> types.WorkspaceEdit:
        """What turns the buffer into `data`. A fix in one cell may add an import to another."""
        pairs = zip(self.buffer.texts, self.buffer.parted(data), strict=True)
        changes = [(text, list(self.positions.edits(text.content, new))) for text, new in pairs if new != text.content]
        if not versioned:
            return types.WorkspaceEdit(changes={text.uri: edits for text, edits in changes})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(text.uri, text.version), edits)
                for text, edits in changes
            ]
        )


def _is_wanted(kind: str, only: list[str]) -> bool:
    return not only or any(not each or f"{kind}.".startswith(f"{each}.") for each in only)


def _as_markdown(text: str) -> str:
    """What stands in backticks is shown as code, in which Markdown means nothing. All other markup is escaped."""
    return _CODE_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[0]}", text)
