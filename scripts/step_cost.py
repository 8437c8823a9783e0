"""What a step of a timed case costs, measured as in harness/host/step_cost.h."""

import ctypes
import resource
import time
from contextlib import suppress


def second_number_in(path: str) -> float:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return float(file.read(256).split()[1])
    return 0


def resident_bytes() -> float:
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    return second_number_in("/proc/self/statm") * resource.getpagesize()


class StepTimer:
    """It does nothing unless it is on."""

    is_on = False
    seconds: float | None = None

    @staticmethod
    def lost_seconds() -> float:
        others = time.process_time() - time.thread_time()
        return 1e-9 * second_number_in("/proc/thread-self/schedstat") - others

    def start(self) -> None:
        self.seconds = None
        if self.is_on:
            self.outer = time.perf_counter()
            self.lost = self.lost_seconds()
            self.inner = time.perf_counter()

    def stop(self) -> None:
        if self.is_on and self.seconds is None:
            inner = time.perf_counter() - self.inner
            lost = max(self.lost_seconds() - self.lost, 0)
            self.seconds = min(inner, max(time.perf_counter() - self.outer - lost, 0))


TIMER = StepTimer()
