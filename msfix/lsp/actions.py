"""A buffer's findings as diagnostics, code actions and hovers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from ..engine.findings import Finding
from ..engine.registry import rules
from ..engine.suppression import suppressing_edit
from ..sources.text import Source
from .positions import Positions
from .workspace import Workspace

FIX_ALL = "source.fixAll.msfix"
QUICK_FIX = types.CodeActionKind.QuickFix.value


@dataclass(frozen=True)
class Review:
    """The findings of one version of one buffer."""

    uri: str
    path: Path
    version: int | None
    source: Source
    findings: list[Finding]
    positions: Positions

    def _range(self, finding: Finding) -> types.Range:
        return self.positions.range(self.source, *finding.span)

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(
                    self.uri if link.path == self.path else link.path.as_uri(),
                    types.Range(*[types.Position(link.line - 1, 0)] * 2),
                ),
                link.text,
            )
            for link in finding.chain
        ]
        return types.Diagnostic(
            range=self._range(finding),
            message=finding.message if finding.fix else f"{finding.message} {finding.help}",
            severity=types.DiagnosticSeverity.Error
            if finding.severity == "error"
            else types.DiagnosticSeverity.Warning,
            code=finding.rule,
            source="msfix",
            related_information=related,
        )

    def _touching(self, wanted: types.Range) -> list[Finding]:
        return [
            each
            for each in self.findings
            if self._range(each).start <= wanted.end and wanted.start <= self._range(each).end
        ]

    def hover(self, position: types.Position, markdown: bool) -> types.Hover | None:
        findings = self._touching(types.Range(position, position))
        if not findings:
            return None
        quote = _as_markdown if markdown else str
        texts = (
            f"{each.rule}: {quote(each.message)}\n\n{rules()[each.rule].explanation}\n\n{quote(each.help)}".strip()
            for each in findings
        )
        kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
        return types.Hover(types.MarkupContent(kind, "\n\n---\n\n".join(texts)), self._range(findings[0]))

    def actions(
        self, workspace: Workspace, params: types.CodeActionParams, versioned: bool
    ) -> Iterator[types.CodeAction]:
        def is_wanted(kind: str) -> bool:
            only = [getattr(each, "value", each) for each in params.context.only or [""]]
            return any(not each or f"{kind}.".startswith(f"{each}.") for each in only)

        def action(
            title: str, kind: str, text: str, finding: Finding | None = None, preferred: bool = False
        ) -> types.CodeAction:
            edits = list(self.positions.edits(self.source.raw, text))
            document = types.OptionalVersionedTextDocumentIdentifier(uri=self.uri, version=self.version)
            edit = (
                types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])
                if versioned
                else types.WorkspaceEdit(changes={self.uri: edits})
            )
            return types.CodeAction(title, kind, [self.diagnostic(finding)] if finding else None, preferred, edit=edit)

        touched = self._touching(params.range) if is_wanted(QUICK_FIX) else []
        for finding in touched:
            if finding.fix:
                title = f"Fix {finding.rule}" + (
                    f" (unsafe: {finding.help.removesuffix('.')})" if finding.fix == "unsafe" else ""
                )
                yield action(
                    title, QUICK_FIX, workspace.fixed(self.path, finding, self.findings), finding, finding.fix == "safe"
                )
        for finding in touched:
            silenced = self.source.edited([suppressing_edit(self.source, finding.comment_line, finding.rule)])
            yield action(f"Ignore {finding.rule} on this line", QUICK_FIX, silenced.raw, finding)
        # Editors ask at every move of the cursor, so the whole file is fixed only on request or at a finding.
        if (
            is_wanted(FIX_ALL)
            and (params.context.only or touched)
            and any(each.fix == "safe" for each in self.findings)
        ):
            yield action("Apply all safe msfix fixes", FIX_ALL, workspace.fixed(self.path))


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&#!|~])", r"\\\1", text)
