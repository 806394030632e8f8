"""From the paths that the user names to the files of a run, each with its settings."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..settings import Settings
from ..sources.walk import absolute, files_under
from .configuration import BadConfiguration, Configurations


@dataclass
class Selection:
    # Each file once, under the first name by which it was met.
    files: dict[Path, Settings] = field(default_factory=dict)
    # The paths that are of no use, each with the cause.
    unusable: dict[Path, str] = field(default_factory=dict)
    # The symbolic links to folders that were not followed, and whose files no other path leads to.
    links: list[Path] = field(default_factory=list)


def select(paths: Iterable[Path], configurations: Configurations) -> Selection:
    selection, found, links = Selection(), list[Path](), list[Path]()
    roots = [absolute(path) for path in paths]

    def on_error(error: OSError) -> None:
        selection.unusable[Path(error.filename)] = f"cannot be read: {error.strerror}"

    def settings_of(path: Path) -> Settings | None:
        """None for a path that is excluded, or whose configuration is broken."""
        try:
            configuration = configurations.of(path.parent)
        except BadConfiguration as error:
            selection.unusable[error.path] = error.cause
            return None
        return None if configuration.excludes(path) else configuration.settings

    for root in roots:
        if os.path.isdir(root):
            found += files_under(root, on_error, links.append)
        elif os.path.isfile(root):
            found.append(root)
        else:
            selection.unusable[root] = "is not a regular file" if os.path.exists(root) else "no such file or folder"
    seen: set[str] = set()
    for file in found:
        if (settings := settings_of(file)) and (real := os.path.realpath(file)) not in seen:
            seen.add(real)
            selection.files[file] = settings
    real_roots = [root.resolve() for root in roots if root not in selection.unusable] if links else []
    selection.links = [
        link for link in links if settings_of(link) and not any(map(link.resolve().is_relative_to, real_roots))
    ]
    return selection
