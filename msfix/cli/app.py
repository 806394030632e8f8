"""The options, and which job they select."""

import sys
from collections.abc import Mapping
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .. import __version__
from ..engine.configuration import Configurations
from ..engine.registry import rule_named
from ..errors import MsfixError
from .report import Output
from .run import run_paths, run_stdin
from .terminal import show, tell

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"


def _split(values: list[str] | None) -> list[str] | None:
    return [word for value in values for word in map(str.strip, value.split(",")) if word] if values else None


@app.command(context_settings={"help_option_names": ["-h", "--help"]})
def msfix(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", readable=False, help="Files and folders, or - for standard input."),
    ] = None,
    diff: Annotated[bool, Option("--diff", help="Print a unified diff and change nothing.")] = False,
    write: Annotated[bool, Option("--write", help="Rewrite the files in place.")] = False,
    interactive: Annotated[bool, Option("--interactive", help="Show each fix and ask before writing it.")] = False,
    unsafe: Annotated[
        bool, Option("--unsafe", help="Also apply fixes that may change behaviour in a stated way.")
    ] = False,
    target: Annotated[
        str | None, Option(metavar="VERSION", help="The oldest MindSpore to compile on. [default: 2.10]")
    ] = None,
    syntax_level: Annotated[
        str | None, Option(metavar="lax|strict", help="MindIR export needs strict. [default: lax]")
    ] = None,
    select: Annotated[list[str] | None, Option(metavar="RULE,...", help="Run only these rules.")] = None,
    ignore: Annotated[list[str] | None, Option(metavar="RULE,...", help="Do not run these rules.")] = None,
    entry: Annotated[list[str] | None, Option(metavar="NAME", help="Treat this function as graph code too.")] = None,
    project: Annotated[
        Path | None,
        Option(metavar="FOLDER", readable=False, help="Read this folder too, but report and write only PATH."),
    ] = None,
    format: Annotated[Format, Option(help="How to print findings.")] = Format.text,
    stdin_filename: Annotated[
        Path, Option(metavar="PATH", readable=False, help="The path that standard input stands for.")
    ] = Path("stdin.py"),
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="The number of processes. [default: as many as pay]")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Explain the rule given after it, or list all rules.")] = False,
    from_log: Annotated[
        Path | None, Option(metavar="FILE", readable=False, help="Explain a MindSpore error log; - is standard input.")
    ] = None,
    verify: Annotated[
        str | None,
        Option(
            metavar="SCRIPT",
            help="Run this script, and compare the original in PyNative mode with the rewrite in graph mode. "
            'It may have arguments, as in "train.py data/" or "-m pkg.train". '
            "This is the only option that RUNS YOUR CODE.",
        ),
    ] = None,
    python: Annotated[
        str | None,
        Option(metavar="INTERPRETER", help="The Python, with MindSpore, for --verify. [default: msfix's own]"),
    ] = None,
    tolerance: Annotated[
        float, Option(min=0, metavar="X", help="For --verify: allow |a - b| <= X * (1 + |a|).")
    ] = 1e-4,
    timeout: Annotated[float, Option(min=0, metavar="SECONDS", help="For --verify: the time limit of each run.")] = 300,
    steps: Annotated[
        int, Option(min=1, metavar="N", help="For --verify: stop the script when a network has been called N times.")
    ] = 5,
    against: Annotated[
        str | None, Option(metavar="REV", help="For --verify: take the original from this git revision.")
    ] = None,
    lsp: Annotated[bool, Option("--lsp", help="Run the language server on standard input and output.")] = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Find and repair the Python that MindSpore's graph mode rejects.

    Exit status: 0 when no finding is left, 1 when some are, 2 for bad usage or a file that could not be processed.
    """
    given = {
        "target": target,
        "syntax-level": syntax_level,
        "select": _split(select),
        "ignore": _split(ignore),
        "entries": _split(entry),
        "unsafe": unsafe or None,
    }
    overrides = {key: value for key, value in given.items() if value is not None}
    output, paths = Output(diff, write or (interactive and not diff), format.value), paths or []
    try:
        configurations = Configurations(overrides)
        if version:
            show([(f"msfix {__version__}\n", "")])
            status = 0
        elif project and (from_log or verify or Path("-") in paths):
            raise MsfixError("--project goes with neither --from-log, --verify nor standard input")
        elif interactive and (from_log or verify):
            raise MsfixError("--interactive goes with neither --from-log nor --verify; see their repairs with --diff")
        elif explain:
            status = _explain([str(name) for name in paths])
        elif lsp:
            status = _serve(overrides)
        elif from_log:
            from .log import run_log

            status = run_log(from_log, paths or [Path()], configurations, output)
        elif not paths:
            raise MsfixError("give a file or a folder to check, or see --help")
        elif Path("-") in paths and (len(paths) > 1 or interactive or verify):
            raise MsfixError("standard input goes with no other path, and with neither --interactive nor --verify")
        elif verify is not None:
            from ..verify.runs import Options
            from ..verify.script import Script
            from .verify import run_verify

            options = Options(Script.parse(verify), python or sys.executable, tolerance, timeout, steps, against)
            status = run_verify(options, paths, configurations, output, jobs)
        elif against:
            raise MsfixError("--against goes only with --verify")
        elif paths == [Path("-")]:
            status = run_stdin(stdin_filename, configurations, output)
        else:
            status = run_paths(paths, project, configurations, output, jobs, interactive)
    except MsfixError as error:
        tell(f"msfix: {error}", "red")
        status = 2
    raise typer.Exit(status)


def _explain(names: list[str]) -> int:
    from . import explain

    show([part for name in names for part in explain.explanation(rule_named(name))] or explain.overview())
    return 0


def _serve(overrides: Mapping[str, object]) -> int:
    if not find_spec("pygls"):
        raise MsfixError('the language server needs an extra: pip install "msfix[lsp]"')
    from ..lsp.handlers import serve

    return serve(overrides)
