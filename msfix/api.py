"""The Python API: source in, findings and new source out."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .engine.configuration import updated
from .engine.findings import Finding
from .engine.passes import Outcome, Session, by_settings
from .errors import MsfixError
from .settings import Settings
from .sources.store import Store


@dataclass(frozen=True)
class Result:
    """The new source, the findings that were repaired, and those that are left in the new source."""

    source: str
    fixed: list[Finding]
    remaining: list[Finding]


def check(source: str, filename: str | os.PathLike[str] = "model.py", **options: Any) -> list[Finding]:
    """The findings in some source. Options are the keys of `[tool.msfix]`, with `_` for `-`."""
    return _run(source, filename, options, fixing=False)[0].found


def fix(source: str, filename: str | os.PathLike[str] = "model.py", **options: Any) -> Result:
    """Some source with its fixes applied. No file is written; `filename` only tells where its imports lead."""
    outcome, new = _run(source, filename, options, fixing=True)
    return Result(new, outcome.applied, outcome.left)


def _run(source: str, filename: str | os.PathLike[str], options: dict[str, Any], fixing: bool) -> tuple[Outcome, str]:
    table = {
        key.replace("_", "-"): list(value) if isinstance(value, tuple) else value for key, value in options.items()
    }
    settings, path, store = updated(Settings(), table), Path(os.path.abspath(filename)), Store()
    try:
        store.add(path, source)
        store.source(path).parse()
        [outcome] = Session(store, [path], lambda _: settings).run(by_settings(lambda _: settings) if fixing else None)
        if outcome.error:
            raise MsfixError(outcome.error)
    except MsfixError as error:
        raise MsfixError(f"{filename}: {error}") from error
    return outcome, outcome.after.decode() if outcome.applied else source
