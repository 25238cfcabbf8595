"""When a search must stop, and who hears how it is going."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Clock:
    """A deadline that Ctrl-C can bring forward. It counts the time of day, so it holds on other machines too."""

    def __init__(self, seconds: float | None = None, listener: Callable[[float, str], None] | None = None) -> None:
        self.start, self.seconds, self.listener = time.time(), math.inf if seconds is None else seconds, listener
        self.stopped: str | None = None
        self.share = 1.0  # of the time, by the end of which the present stage must be over
        self.reserve = 0.0  # seconds kept back for finishing
        self.stretch = (0.0, 0.0)  # where the present round starts in the whole search, and how much of it it is

    def is_up(self) -> bool:
        late = time.time() - self.start > self.share * (self.seconds - self.reserve)
        if late and self.stopped is None:
            self.stopped = "time limit"
        return late or self.stopped == "interrupt"

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Ctrl-C ends this block and stops the clock, so that the search goes on to its result."""
        try:
            yield
        except KeyboardInterrupt:
            self.stopped = "interrupt"

    def tell(self, done: float, note: str) -> None:
        """Pass on how much of the present round is done."""
        if self.listener is not None:
            self.listener(
                max(self.stretch[0] + done * self.stretch[1], (time.time() - self.start) / self.seconds), note
            )

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"listener": None}
