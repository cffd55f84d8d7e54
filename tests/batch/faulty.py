"""A plug-in method that fits a line, and misbehaves on request."""

import logging
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_info

from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Forest, with_free_constants
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.protocol import GENERATION, Method, Outcome
from hgsfi_dist.settings import Settings, setting

HOARD_BYTES = 2**31


@dataclass(frozen=True)
class FaultySettings(Settings):
    fault: str = setting("", "faulty.fault", "What goes wrong")
    trigger: str = setting("", "faulty.trigger", "If given, the fault happens once, when this file exists")
    duration: float = setting(0.0, "faulty.duration", "Seconds spent scoring models")
    slow_while: str = setting(".", "faulty.slow_while", "The duration applies while this path exists")
    needs_help: bool = setting(False, "faulty.needs_help", "Goes on until another worker has fitted for it")
    pieces: int = setting(0, "faulty.pieces", "Says all the while that it could delegate so many")
    trace: str = setting("", "faulty.trace", "A folder that gets a file for each finished search")


def _raise():
    raise ZeroDivisionError("asked to")


def _hoard():
    hoard = np.ones(HOARD_BYTES, np.uint8)
    time.sleep(60)
    return hoard


FAULTS = {
    "raise": _raise,
    "exit": lambda: sys.exit(3),
    "hang": lambda: time.sleep(1e6),
    "kill": lambda: psutil.Process().kill(),
    "freeze": lambda: psutil.Process().suspend(),
    "hoard": _hoard,
}


def prepare():
    logging.getLogger("hgsfi_dist").warning("The faulty method is ready.")


def _is_triggered(settings):
    """The trigger is used up, by exactly one of the runs that race for it."""
    try:
        if settings.trigger:
            Path(settings.trigger).unlink()
    except FileNotFoundError:
        return False
    return True


def search(data, settings, seed, meter):
    if settings.fault and _is_triggered(settings):
        FAULTS[settings.fault]()
    end = time.monotonic() + settings.duration
    while time.monotonic() < end and Path(settings.slow_while).exists():
        time.sleep(0.02)
        meter.spend(1)
        if settings.pieces:
            meter.fitter.can_delegate(settings.pieces)
    line = with_free_constants(parse(f"{seed % 97 + 2}*{data.names[0]} + 1", data.names))
    while settings.needs_help and not meter.fitter.remote_cpu_seconds and not meter.stop_reason:
        meter.fit(Forest.of([line] * 20_000), Rows.of(data.inputs, data.target), LmSettings())
    fits = meter.fit(Forest.of([line]), Rows.of(data.inputs, data.target), LmSettings(max_iterations=1))
    history = np.zeros(2, GENERATION)
    history["generation"], history["best_ss_resid"] = [0, 1], fits.squared[0]
    if settings.trace:
        threads = max(library["num_threads"] for library in threadpool_info())
        Path(settings.trace, str(seed)).write_text(f"{os.getpid()} {threads}")
    return Outcome(fits.forest.tree(0), -fits.squared[0], "done", history)


METHOD = Method("faulty", "1", FaultySettings, __name__)
