"""Waiting for another machine, in whatever way lets the caller's other work go on."""

from collections.abc import Callable
from threading import Thread

# Runs a task on another thread, and returns when it has ended or after that many seconds. A task that never ends must
# hold up no other, nor the program's exit.
Wait = Callable[[Callable[[], None], float], object]


def block(task: Callable[[], None], seconds: float) -> None:
    thread = Thread(target=task, daemon=True)
    thread.start()
    thread.join(seconds)
