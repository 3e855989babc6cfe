# SPDX-License-Identifier: MIT
"""Usage: terminal.py PRESSES COMMAND...

Runs a command on a terminal. Once it has made the file "ready", presses Ctrl-C so many times,
makes the file "pressed", and only then copies the terminal's text to stdout.
"""

import contextlib
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def counter_status(session):
    """The status of the guardian's child that counts presses, once it is in the shell's group."""
    found = subprocess.run(
        ["pgrep", "-g", str(session), "-x", "gpuprintf-tty"], capture_output=True, check=False
    )
    return Path(f"/proc/{int(found.stdout)}/status").read_text() if found.stdout else ""


def has_counted(session):
    status = counter_status(session)
    return "ShdPnd:\t0000000000000000" in status and "State:\tS" in status


presses = int(sys.argv[1])
shell, terminal = pty.fork()
if not shell:
    modes = termios.tcgetattr(1)
    modes[3] = modes[3] & ~termios.ECHO | termios.NOFLSH
    termios.tcsetattr(1, termios.TCSANOW, modes)
    # As a shell does, this outlives the command, and so keeps the terminal from hanging up.
    signal.signal(signal.SIGINT, lambda *_: None)
    # A job in the background stands for one that has died and given the terminal back.
    background = bool(os.getenv("BACKGROUND"))
    command = subprocess.Popen(sys.argv[2:], process_group=0 if background else None)
    command.wait()
    guardian = ["pgrep", "-xf", f"gpuprintf-guard {command.pid}"]
    wait_for(lambda: subprocess.run(guardian, capture_output=True, check=False).returncode)
    os._exit(0)

wait_for(Path("ready").exists)
for _ in range(presses):
    wait_for(lambda: has_counted(shell))
    os.write(terminal, b"\3")
    time.sleep(0.2)
Path("pressed").touch()
with contextlib.suppress(OSError):
    while text := os.read(terminal, 65536):
        sys.stdout.buffer.write(text)
os.waitpid(shell, 0)
