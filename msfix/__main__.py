"""The `msfix` command."""

import gc
import io
import os
import signal
import sys


def main() -> None:
    gc.disable()  # Start-up makes no garbage. Long jobs collect for themselves.
    _prepare_streams()
    # Unwind as Ctrl-C does, so that no worker and no half-written file is left.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    from .cli.app import app
    from .cli.terminal import tell

    try:
        app(prog_name="msfix")
    except OSError as error:
        tell(f"msfix: {error}", "red")
        sys.exit(2)
    finally:
        gc.freeze()  # Spares a last collection over all syntax trees.


def _prepare_streams() -> None:
    """Give a closed stream a stand-in, and let each print any character."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


if __name__ == "__main__":
    main()
