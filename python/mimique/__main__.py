"""The `mimique` command, which `python -m mimique` runs too."""

import signal
import sys

from . import _mimique


def main() -> int:
    # The command cancels its job on Ctrl-C, but never displaces a handler that is already there.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _mimique.main(["mimique", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
