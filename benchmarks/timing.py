"""What the benchmarks share."""

import time


def best_of(run, repeats=3):
    """The least of several timings of `run()`, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def report(what, figure, target=""):
    print(f"{what:72}{figure:>24}  {target and f'(target: {target})'}", flush=True)
