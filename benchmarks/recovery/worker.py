"""Fits the tables that arrive on standard input. It uses only the estimator, so any release can run it."""

import pickle
import sys
import time

from hgsfi_dist import SymbolicRegressor
from hgsfi_dist.methods import meter

if __name__ == "__main__":
    # The limit is on CPU time, so that a busy machine does not change a count. It is the whole process's, since
    # Operon searches on a thread of its own.
    meter.time = type("Clock", (), {"perf_counter": time.process_time, "thread_time": time.thread_time})
    while sys.stdin.buffer.peek(1):
        inputs, target, options = pickle.load(sys.stdin.buffer)
        started = time.process_time()
        model = SymbolicRegressor(**options).fit(inputs, target)
        found = {"formula": model.formula_, "stop": model.stop_reason_, "evaluations": model.n_evaluations_}
        found |= {"seconds": time.process_time() - started, "noise": str(getattr(model, "noise_", ""))}
        pickle.dump(found, sys.stdout.buffer)
        sys.stdout.buffer.flush()
