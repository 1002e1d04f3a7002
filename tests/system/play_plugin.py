"""play_plugin.py MONITOR: starts a monitor as the plugin does, and says what stdin tells it to.

A line is a message, as words: its type, then KEY=VALUE fields. The line "gate N" brings N tasks to
the gate and prints the verdict. At the end, the monitor's answer is printed.
"""
import fcntl
import os
import socket
import sys

pairs = [socket.socketpair(type=kind)
         for kind in (socket.SOCK_SEQPACKET, socket.SOCK_STREAM, socket.SOCK_SEQPACKET)]
if os.fork() == 0:
    spares = [fcntl.fcntl(theirs, fcntl.F_DUPFD, 20) for _, theirs in pairs]
    for target, spare in enumerate(spares, 3):
        os.dup2(spare, target)
    os.execv(sys.argv[1], [sys.argv[1], "step"])
for ours, theirs in pairs:
    ours.settimeout(60)
    theirs.close()
control, gate = pairs[0][0], pairs[1][0]
control.recv(4096)
for line in sys.stdin:
    words = line.split()
    if words[0] == "gate":
        gate.sendall(b"a" * int(words[1]))
        print("gate:", gate.recv(1).decode(), flush=True)
    else:
        control.send("\0".join(words + [""]).encode())
control.shutdown(socket.SHUT_WR)
print(control.recv(1 << 18).replace(b"\0", b"\n").decode())
