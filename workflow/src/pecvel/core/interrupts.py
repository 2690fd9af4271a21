"""Surviving an interrupt: holding a signal back, and telling whose work has been abandoned."""

import os
import signal
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil

LAUNCHED = "PECVEL_LAUNCHED"
"""The variable in which ranks find the `owner` of the command that started them."""


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Python's handlers of Ctrl-C and SIGTERM until the block has ended.

    An exception from a handler can leave xarray's file lock held, and closing the file then
    waits for it for ever.
    """
    held: list[int] = []
    with ExitStack() as stack:
        stack.callback(lambda: signal.raise_signal(held[0]) if held else None)
        # Handlers run in the main thread alone, so no other can be interrupted.
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    stack.callback(signal.signal, number, handler)
                    signal.signal(number, lambda caught, _: held.append(caught))
        yield


def lives(pid: int) -> bool:
    """Whether another process of this number is running on this machine."""
    try:
        return pid != os.getpid() and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _machine() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"


def owner() -> str:
    """A short name of this command, by its machine and process, which its ranks share."""
    return os.environ.get(LAUNCHED) or f"{_machine()}-{os.getpid()}"


def has_ended(name: str) -> bool:
    """Whether the `owner` of this name is known to be gone, or is this very process."""
    machine, _, pid = name.partition("-")
    return machine == _machine() and pid.isdecimal() and not lives(int(pid))
