"""How both commands report problems and end."""

import io
import signal
import sys
from collections.abc import Iterable
from typing import Any

import click

from imsyn.core.problems import Failure, Mistake, Problem, error

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def report(problems: Iterable[Problem]) -> None:
    for problem in sorted(dict.fromkeys(problems), key=lambda each: (each.file or "", each.line or 0)):
        click.echo(str(problem), err=True)


def example(*lines: str) -> str:
    """An epilog for --help, which click is told not to rewrap."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


class Commands(click.Group):
    """Ends with messages and an exit status, where Python would print a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as for Ctrl-C
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a terminal without ± is no reason to stop
        try:
            return super().invoke(ctx)
        except Failure as failure:
            report(failure.problems)
        except Mistake as mistake:
            report([mistake.at(None)])
        except BrokenPipeError:
            raise  # click knows to be quiet about this one
        except OSError as cause:
            report([error(cause.strerror or str(cause), file=cause.filename)])
        except KeyboardInterrupt:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # `make` passes on a second one
            sys.exit(130)
        sys.exit(1)
