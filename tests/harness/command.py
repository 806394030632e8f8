"""Running the `msfix` command. Importing is most of a short run's time, so where it can, it runs in a fork."""

import gc
import os
import subprocess
import sys
import tempfile
import traceback

from msfix.__main__ import main


def run_command(arguments, folder, stdin, environment):
    """Python reads some variables only as it starts, so a run that sets any gets a new interpreter."""
    command = [sys.executable, "-m", "msfix", *arguments]
    if environment or sys.platform != "linux":
        return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=os.environ | environment)
    _import_all()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        if not (child := os.fork()):
            _become_command(arguments, folder, (given, out, err))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(command, status, out.read(), err.read())


def _import_all():
    import libcst  # noqa: F401
    import typer

    from msfix.cli.app import app
    from msfix.engine.registry import rules

    typer.main.get_command(app)
    rules()


def _become_command(arguments, folder, streams):
    status = 1
    gc.freeze()  # The command's collections need not walk all that the tests have made.
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = open(0), open(1, "w"), open(2, "w")  # noqa: SIM115
        os.chdir(folder)
        sys.argv = ["msfix", *arguments]
        main()
    except SystemExit as exit:
        status = exit.code
    except BaseException:
        traceback.print_exc()
    finally:
        for stream in (sys.stdout, sys.stderr):
            if not stream.closed:
                stream.flush()
        os._exit(status)
