"""What holds for every generated program, and fuzzing of what msfix parses itself."""

import contextlib
import io
import json
from pathlib import Path

from harness.fixtures import FOLDER
from harness.programs import programs
from harness.properties import checked_fix
from harness.samples import BROKEN
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import msfix
from msfix.engine.configuration import updated
from msfix.logs.reading import read
from msfix.settings import Settings
from msfix.sources.notebooks import Notebook

quick = settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@settings(quick, max_examples=50)
@given(programs(), st.sampled_from(["1.9", "2.10"]))
def test_static_properties(source, target):
    assert checked_fix(source, target=target, unsafe=True).source


LOG = (FOLDER / "logs/1.5-join.log").read_bytes()
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["code", "x = 1", "%magic", "2.0", "walrus", "(", "\ud800"]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["cells", "source", "cell_type", "target", "select"]), inner)
    ),
)


@quick
@given(
    st.lists(
        st.binary(max_size=8)
        | st.builds(lambda at, size: LOG[at : at + size], st.integers(0, len(LOG)), st.integers(0, 900))
    )
)
def test_any_log_is_read(pieces):
    failure = read(io.BufferedReader(io.BytesIO(b"".join(pieces))))
    assert failure is None or all(place.line >= 0 for place in failure.places)


@quick
@given(st.lists(st.sampled_from(["msfix:", "ignore", "[", "]", ",", " ", "#", "walrus", "\\", "'", "中"])).map("".join))
def test_only_a_whole_directive_silences(comment):
    assert msfix.check(BROKEN.replace("del x", f"del x  # {comment}")) or "msfix:ignore" in comment.replace(" ", "")


@quick
@given(
    JSON
    | st.lists(st.fixed_dictionaries({"cell_type": st.just("code"), "source": JSON})).map(
        lambda cells: {"cells": cells}
    )
)
def test_any_notebook_is_refused_or_kept_whole(value):
    data = json.dumps(value).encode()
    try:
        notebook = Notebook(Path("n.ipynb"), data)
    except msfix.MsfixError as error:
        assert str(error)
    else:
        assert notebook.render(notebook.source) == data


@quick
@given(st.dictionaries(st.sampled_from(["target", "syntax-level", "select", "unsafe", "other"]), JSON))
def test_any_settings_are_refused_or_usable(table):
    with contextlib.suppress(msfix.MsfixError):
        assert updated(Settings(), table).compiler
