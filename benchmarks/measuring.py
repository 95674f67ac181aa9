"""Time a piece of work in a process of its own, so that nothing is warm and the peak memory is its own."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of the whole process during the work, inputs and libraries included
    result: Any

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.gigabytes:.2f} GB"


def measure(prepare: Callable[..., Callable[[], Any]], *arguments: Any, repeats: int = 1) -> Measured:
    """`prepare` imports and loads, and returns the work. Of several repeats, the fastest counts."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        runs = [pool.submit(_timed, prepare, arguments).result() for _ in range(repeats)]
    return min(runs, key=lambda run: run.seconds)


def print_row(*cells: Any) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def _timed(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...]) -> Measured:
    work = prepare(*arguments)
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    done.set()
    return Measured(seconds, max(process.memory_info().rss, *sizes) / 1e9, result)
