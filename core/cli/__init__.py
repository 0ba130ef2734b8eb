"""The command line's entry point."""

import gc
import signal
import sys
from collections.abc import Sequence

lazy from .options import run

_GC_THRESHOLD = 20_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit code. If `arguments` is None, read `sys.argv` and configure the process's signals and GC."""
    try:
        if arguments is None:
            # SystemExit unwinds the stack, which terminates the worker processes.
            signal.signal(signal.SIGTERM, lambda signal_number, frame: sys.exit(128 + signal_number))
            gc.disable()  # imports create long-lived objects, so collecting during them frees nothing
        run_command = run  # resolves the lazy import while garbage collection is disabled
        if arguments is None:
            gc.freeze()
            gc.set_threshold(_GC_THRESHOLD)
            gc.enable()
        return run_command(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
