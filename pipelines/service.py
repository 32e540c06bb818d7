"""Run a module, as `python -m` does, until standard input closes: that is, until `firstin ui` stops or is killed."""

import os
import runpy
import signal
import sys
import threading


def _leave_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    # The service's own children get another standard input: on Windows, one that is being read would block them.
    threading.Thread(target=_leave_with_parent, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with it ignored
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
