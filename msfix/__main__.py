"""The `msfix` command."""

import gc
import io
import sys


def main() -> None:
    gc.disable()  # Start-up makes no garbage. Long jobs collect for themselves.
    from .cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="msfix")
    finally:
        gc.freeze()  # Spares a last collection over all syntax trees.


if __name__ == "__main__":
    main()
