#!/usr/bin/env python3
"""Times NumPy on the work of jobs/sorting.cpp. As there, a result goes to memory that already exists."""

import timeit
from collections.abc import Callable

import numpy as np

KEYS = np.random.default_rng(1).uniform(-1, 1, 1_000_000).astype(np.float32)
SORTED = np.empty_like(KEYS)


def sort_rows(length: int) -> None:
    SORTED[:] = KEYS
    SORTED.reshape(-1, length).sort()


def report(name: str, run: Callable[[], object]) -> None:
    print(f"{name:32} | NumPy {min(timeit.repeat(run, number=1, repeat=10)) * 1000:9.4f} ms")


if __name__ == "__main__":
    report("sort a million", lambda: sort_rows(KEYS.size))
    report("sort rows of 1,000", lambda: sort_rows(1000))
    report("sort rows of 40", lambda: sort_rows(40))
    report("sort rows of 8", lambda: sort_rows(8))
    report("argsort a million, unstable", KEYS.argsort)
    report("top 100 of a million", lambda: np.sort(np.partition(KEYS, -100)[-100:]))
