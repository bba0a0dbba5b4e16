"""Python ignores SIGINT in a shell's background job, where the Ctrl-C tests would hang."""

import signal

signal.signal(signal.SIGINT, signal.default_int_handler)
