"""One turn of a real host. Start it in a new network namespace, so that it has only loopback."""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time

from mock_model import MockModel

SET_FLAGS, UP = 0x8914, 0x1


def converse(host, output, turn):
    """Send the prompt to a server, which would leave without answering if its stdin closed."""
    host.stdin.write(turn["prompt"].encode())
    host.stdin.flush()
    deadline = time.monotonic() + 60
    while host.poll() is None and time.monotonic() < deadline:
        if turn["until"].encode() in os.pread(output.fileno(), 1 << 20, 0):
            return
        time.sleep(0.05)


def main():
    turn = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: this network namespace has more than loopback")
    with socket.socket() as probe:
        fcntl.ioctl(probe, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    mock = MockModel(turn["steps"])
    env = {name: value.replace("<url>", mock.url) for name, value in turn["env"].items()}
    with (
        tempfile.TemporaryFile() as output
    ):  # not a pipe, which the detached service could hold open
        host = subprocess.Popen(
            [word.replace("<url>", mock.url) for word in turn["command"]],
            cwd=turn["folder"],
            env=env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            if turn["until"]:
                converse(host, output, turn)
            host.communicate(b"" if turn["until"] else turn["prompt"].encode(), timeout=150)
        except subprocess.TimeoutExpired:
            os.killpg(host.pid, signal.SIGKILL)
        output.seek(0)
        json.dump(
            {
                "status": host.wait(),
                "output": output.read().decode(errors="replace"),
                "requests": mock.requests,
            },
            sys.stdout,
        )


if __name__ == "__main__":
    main()
