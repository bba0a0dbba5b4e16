"""The ``lbsda`` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line, and returns its exit status."""
    # Python's own handler would defer Ctrl-C until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["lbsda", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
