"""What a run left unchecked, so that "0 findings" promises no more than it should."""

from collections.abc import Iterator

from ..engine.batch import Results
from ..engine.selection import Selection
from .terminal import count, shown

_NAMED_FILES = 3


def notes(selection: Selection, results: Results) -> Iterator[str]:
    for path, cells in sorted(results.skipped_cells.items()):
        which = f"cell {cells[0]}, which is" if len(cells) == 1 else f"cells {', '.join(map(str, cells))}, which are"
        yield f"{shown(path)}: skipped {which} not Python."
    for link in selection.links:
        yield f"{shown(link)}: skipped this symbolic link to a folder. Give it as a path to check it."
    for name in sorted({name for settings in selection.files.values() for name in settings.entries} - results.entries):
        yield f"The entry {name!r} names no function in the given paths."
    # Several tasks may reach one file.
    if outside := {(finding.path, finding.span, finding.rule) for finding in results.outside}:
        files = [shown(path) for path in sorted({path for path, _, _ in outside})]
        more = f" and {count(len(files) - _NAMED_FILES, 'more file')}" if len(files) > _NAMED_FILES else ""
        yield (
            f"This graph code reaches {count(len(outside), 'finding')} outside the given paths, "
            f"in {', '.join(files[:_NAMED_FILES])}{more}. Give the whole project to see and repair them."
        )
