"""Draws the README's picture from a run in a real terminal: python -m tests.tools.screenshot"""

import io
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from ..harness.fixtures import FOLDER, ROOT

ARGUMENTS = ["--select", "tensor-constant,del-statement,generator", "tour.py"]


def terminal_output():
    reader, writer = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color"}
    subprocess.run(
        [sys.executable, "-m", "msfix", *ARGUMENTS], cwd=FOLDER, env=environment, stdout=writer, stderr=writer
    )
    os.close(writer)
    output = b""
    with suppress(OSError):
        while chunk := os.read(reader, 4096):
            output += chunk
    return output.decode().replace("\r\n", "\n")


if __name__ == "__main__":
    console = Console(record=True, width=112, file=io.StringIO())
    console.print(Text(f"$ msfix {' '.join(ARGUMENTS)}"), Text.from_ansi(terminal_output().rstrip()), sep="\n")
    # A picture in a README cannot load web fonts.
    picture = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", console.export_svg(title="msfix"), flags=re.DOTALL)
    (ROOT / "docs" / "terminal.svg").write_text(picture, "utf-8")
