import os
import subprocess
import sys

import pytest


@pytest.fixture
def cli(tmp_path):
    """Run the real command in a scratch folder. Its output comes back as bytes, and decoded as `out` and `err`."""

    def run(*arguments, stdin=b"", env=None, **options):
        command = [sys.executable, "-m", "msfix", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, input=stdin, capture_output=True, env=os.environ | (env or {}), **options
        )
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
