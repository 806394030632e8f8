"""The `msfix` command."""

import io
import sys

from .cli.app import app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="msfix")


if __name__ == "__main__":
    main()
