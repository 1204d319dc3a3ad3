"""Ctrl-C ends a command within seconds, whatever it is doing."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_GRACE = 3.0  # seconds in which Python may stop its workers and remove unfinished files
_SHOW_CURSOR = "\x1b[?25h"


@contextmanager
def interruptible() -> Iterator[None]:
    """End the process if Ctrl-C has not ended this block shortly after.

    Python raises KeyboardInterrupt only between its own instructions, and one call of a conic
    solver can last many minutes. The signal itself reaches a watching thread at once.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    sender, receiver = socket.socketpair()
    sender.setblocking(False)
    ended = threading.Event()
    threading.Thread(target=_watch, args=(receiver, ended), daemon=True).start()
    earlier = signal.set_wakeup_fd(sender.fileno())
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(earlier)
        sender.close()


def _watch(receiver: socket.socket, ended: threading.Event) -> None:
    with receiver:
        while signals := receiver.recv(64):
            if signal.SIGINT in signals and not ended.wait(_GRACE):
                # A progress bar may have hidden the cursor.
                os.write(2, f"{_SHOW_CURSOR * sys.stderr.isatty()}Interrupted.\n".encode())
                os._exit(INTERRUPTED)
