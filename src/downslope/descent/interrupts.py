"""Turning Ctrl-C into a request to stop, so that work ends tidily with the best weights so far."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Handlers that only end the work. Any other is a program's own, and is left alone.
DEFERRABLE: list[object] = [signal.default_int_handler]
SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C sets. So does SIGTERM, where it is handled as Ctrl-C is."""
    stop = threading.Event()
    with ExitStack() as handlers:
        for number in SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) in DEFERRABLE:
                handlers.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        yield stop
