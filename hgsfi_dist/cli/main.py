"""The entry point: reads the flags, picks the command, and turns its end into an exit status.

Each command is imported when chosen, so that help and a refusal come at once.
"""

import atexit
import gc
import os
import signal
import sys
from argparse import ArgumentParser
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn

from hgsfi_dist.batch.options import OBJECTS_BETWEEN_COLLECTIONS
from hgsfi_dist.errors import InputError
from hgsfi_dist.text import printable

_SUBCOMMANDS = ("export", "fit", "predict", "replay", "report", "status")
_REFUSED = 2


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        if arguments and arguments[0] in _SUBCOMMANDS:
            return int(import_module(f"hgsfi_dist.cli.{arguments[0]}").main(arguments[1:]))
        return _batch_or_help(arguments)
    except InputError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        return _REFUSED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain to a reader such as `head` that has left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


class _Flags(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; settings are written key=value, and --help lists them")


def _batch_or_help(arguments: list[str]) -> int:
    from hgsfi_dist.cli import manual
    from hgsfi_dist.cli.arguments import command_options, study_of
    from hgsfi_dist.running.keys import PROGRAM
    from hgsfi_dist.running.overview import print_remarks
    from hgsfi_dist.running.study import print_study

    parser = _Flags(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("-cd", "--config-dir", type=Path)
    flags = parser.parse_intermixed_args(arguments)
    if flags.help or not arguments:
        print(manual.full_help() if flags.help else manual.short_help())
        return 0
    study = study_of(flags.words, flags.multirun, flags.config_dir, [*PROGRAM, *arguments])
    dry_run = flags.dry_run or command_options(flags.words).dry_run
    print_remarks(study.job, every=dry_run)
    if dry_run:
        print_study(study)
        return 0

    from hgsfi_dist.cli.running import run_study

    # Python's last garbage collections would walk all of pandas and Ray, for half a second.
    atexit.register(gc.freeze)
    return run_study(study)
