"""The command as a farm's task runs it: it stops at once if the process that started it dies."""

import os
import sys
import threading

from .__main__ import main


def stop_with_parent() -> None:
    # Nothing is ever written to this pipe. It closes when the parent is gone, however it went.
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=stop_with_parent, daemon=True).start()
    sys.exit(main())
