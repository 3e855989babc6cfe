# SPDX-License-Identifier: MIT
"""Usage: tab.py LINE FILE...

Types the line and a Tab into an interactive bash that has sourced the files. Prints the line as it
then stands, after whatever the shell complained of.
"""

import os
import pty
import shlex
import sys

line, *files = sys.argv[1:]
shell, terminal = pty.fork()
if not shell:
    environment = {**os.environ, "TERM": "dumb", "INPUTRC": "/dev/null", "HISTFILE": "", "PS1": ""}
    os.execvpe("bash", ["bash", "--norc", "-i"], environment)


def read_until(mark):
    text = b""
    while mark not in text:
        text += os.read(terminal, 4096)
    return text.decode()


# The marks are spelled so that the echo of what is typed does not have them.
show = shlex.quote(r'"\C-t": printf "\133line %s end\135" "$READLINE_LINE"')
sources = "".join(f". {shlex.quote(file)}; " for file in files)
os.write(terminal, f"bind -x {show}; {sources}PS1='\\133ready]'\n".encode())
text = read_until(b"[ready]")
os.write(terminal, f"{line}\t\x14".encode())
text += read_until(b" end]")
os.close(terminal)
os.waitpid(shell, 0)
for shown in text.splitlines():
    if "bash: " in shown:
        print(shown)
print(text.partition("[line ")[2].partition(" end]")[0])
