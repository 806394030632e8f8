import os

import pytest
from harness.command import run_command

# Many tests start msfix afresh, and each would compile all of its modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests: all fixtures on all compilers")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a scratch folder. Its output comes back as bytes, and decoded as `out` and `err`."""

    def run(*arguments, stdin=b"", env=None):
        done = run_command(list(map(str, arguments)), tmp_path, stdin, env or {})
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        assert "Traceback (most recent" not in done.err, done.err
        return done

    return run


@pytest.fixture
def put(tmp_path):
    """Write a file in the scratch folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
