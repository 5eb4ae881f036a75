"""The entry point of `dcc`."""

import os
import signal
import sys
from io import TextIOWrapper

from dcc_perception.errors import DccError


def main() -> None:
    # numpy's thread pool would take every core, for matrices too small to gain.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwinding closes an output bag properly. A script's background job starts with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup sets it
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import typer

        from dcc_perception.cli import bench, check_gpu, classes, demo, evaluate, predict, replay, teach

        app = typer.Typer(
            help="Name objects and label their parts, from point clouds.",
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
        )
        commands = demo.demo, predict.predict, teach.teach, classes.classes, replay.replay, evaluate.evaluate
        for command in (*commands, bench.bench, check_gpu.check_gpu):
            app.command()(command)
        app(prog_name="dcc")
    except DccError as error:
        sys.exit(f"dcc: {error}")
    except OSError as error:
        sys.exit(f"dcc: {error.filename or 'output'}: {error.strerror or error}")
    except ModuleNotFoundError as error:
        sys.exit(f"dcc: {sys.executable} cannot import {error.name}; docs/install.md has the steps")
    except KeyboardInterrupt:
        sys.exit(130)
