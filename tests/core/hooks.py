"""Faults that happen inside real worker processes, when they come to a message that names one."""

import os

from tests.support import write

_HOOK = """
import os, sys, time

def hook(event, arguments):
    if event == "import" and arguments[0] == "firstin.readers.mbox" and not sys.modules.get("hooked"):
        sys.modules["hooked"] = sys
        from firstin.mail import wrappers

        opens = wrappers.open_wrappers

        def open_wrappers(message, limits, depth):
            if b"X-Fault: die" in message.headers:
                os._exit(9)
            if b"X-Fault: once" in message.headers and not os.path.exists(os.environ["MARK"]):
                open(os.environ["MARK"], "w").close()
                os._exit(9)
            if b"X-Fault: hang" in message.headers:
                open(os.environ["MARK"], "w").close()
                time.sleep(600)
            if b"X-Fault: unplug" in message.headers:
                os.rename(os.environ["SOURCE"], os.environ["SOURCE"] + "-unplugged")
            return opens(message, limits, depth)

        wrappers.open_wrappers = open_wrappers

sys.addaudithook(hook)
"""


def faulty_environment(root):
    hooks = write(root / "hooks", {"sitecustomize.py": _HOOK})
    return os.environ | {"PYTHONPATH": str(hooks), "MARK": str(root / "mark"), "SOURCE": str(root / "in")}
