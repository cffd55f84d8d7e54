"""Fits the tables that arrive on standard input. It uses only the estimator, so any release can run it."""

import pickle
import sys
import time

from hgsfi_dist import SymbolicRegressor
from hgsfi_dist.methods import meter

if __name__ == "__main__":
    # The limit is on this core's own time, so that a busy machine does not change a count.
    meter.time = type("Clock", (), {"perf_counter": time.thread_time, "thread_time": time.thread_time})
    while sys.stdin.buffer.peek(1):
        inputs, target, options = pickle.load(sys.stdin.buffer)
        started = time.thread_time()
        model = SymbolicRegressor(**options).fit(inputs, target)
        found = {"formula": model.formula_, "stop": model.stop_reason_, "evaluations": model.n_evaluations_}
        found |= {"seconds": time.thread_time() - started, "noise": str(getattr(model, "noise_", ""))}
        pickle.dump(found, sys.stdout.buffer)
        sys.stdout.buffer.flush()
