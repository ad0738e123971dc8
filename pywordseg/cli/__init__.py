"""The command line: a thin layer over the Python API, which it imports only when it is needed."""

import gc
import io
import logging
import os
import sys

import click

import pywordseg

from . import check, plugins, results, run, search, transcripts


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        info = pywordseg.build_info()
        openmp = "with" if info["openmp"] else "without"
        click.echo(f"pywordseg {info['version']} ({info['simd']}, {openmp} OpenMP)")
        context.exit()


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the instruction set in use.",
)
def commands() -> None:
    """Find the recurring words in untranscribed speech."""


for _module in (check, plugins, results, run, search, transcripts):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            commands.add_command(_command)


class _StandardError(logging.Handler):
    """Looks standard error up each time, because a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    # Runs keep BLAS to one thread, and starting the others would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On a busy machine, OpenMP's threads would spin on the cores that their fellows wait for.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # Importing makes many objects that live to the end, and the collector would walk them often.
    gc.set_threshold(100_000)
    # A pipe on Windows has a code page that lacks most of IPA.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("pywordseg")
    log.addHandler(_StandardError())
    log.setLevel(logging.INFO)
    try:
        sys.exit(commands.main(standalone_mode=False))
    except pywordseg.PywordsegError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Stopped. A run goes on from here if you give the same command again.", err=True)
        sys.exit(130)
