"""What all the servers share: where they are installed, and how one is started and stopped."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

DEPS = Path(__file__).parents[2] / ".deps"
PROGRAMS = DEPS / "servers/bin"
HOST = "127.0.0.1"
TIMEOUT = 90


def free_ports(count):
    sockets = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Server:
    """A child process that writes to the file `log`. As a context manager, it starts and stops."""

    stop_signal = signal.SIGKILL
    process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def launch(self, command, is_ready, **options):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, **{"stdout": log, "stderr": log} | options)
        deadline = time.monotonic() + TIMEOUT
        while not is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.05)

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(TIMEOUT)

    @contextmanager
    def hanging(self):
        """Connections are accepted, and nothing answers them."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)
