"""Runs the binary as a user's program would."""

import json
import os
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

BINARY = str(Path(os.environ.get("MIRRORLAKE", Path(__file__).parents[2] / "build/bin/mirrorlake")).resolve())
TIMEOUT = 60
REMOTE_FILES = {}  # By the folder of a shared lake, what lists its files.


class SqlError(Exception):
    """The statement failed, and the shell lives on."""


@dataclass
class Answer:
    columns: list  # Pairs of name and type.
    rows: list  # Tuples of text or None.
    job: dict = field(default_factory=dict)

    @property
    def value(self):
        ((value,),) = self.rows
        return value

    @property
    def records(self):
        return [dict(zip((name for name, _ in self.columns), row, strict=True)) for row in self.rows]

    @property
    def reflections(self):
        return self.job["reflections"]


def environment(strict=True):
    """Strict mode makes a failure of every fallback to the plain plan, which would otherwise hide bugs."""
    inherited = {name: value for name, value in os.environ.items() if name != "MIRRORLAKE_STRICT"}
    return inherited | {"TZ": "UTC"} | ({"MIRRORLAKE_STRICT": "1"} if strict else {})


def preloading(library):
    """More of the environment. AddressSanitizer would insist on being loaded first."""
    assert library.exists(), "`make test` builds it"
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": os.getenv("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def opened(folder):
    """Each shell and server passes its folder through this, so that `--shared` can put the lake elsewhere."""
    return folder


def shell(*arguments, stdin=""):
    """Runs the shell to its end."""
    command = [BINARY, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment(), timeout=TIMEOUT)


def literal(text):
    return "'" + str(text).replace("'", "''") + "'"


def stored_files(folder):
    """Each file's size by its path, but for the SQLite databases, where even a failed statement leaves its job."""

    def is_sqlite(file):
        if file.name.endswith(("-wal", "-shm", "-journal")):
            return True
        with file.open("rb") as stream:
            return stream.read(15) == b"SQLite format 3"

    if folder in REMOTE_FILES:
        return REMOTE_FILES[folder]()
    return {file: file.stat().st_size for file in folder.rglob("*") if file.is_file() and not is_sqlite(file)}


class Lake:
    """One process of the shell, on a pipe."""

    def __init__(self, folder, strict=True, **options):
        self.folder = opened(folder)
        self._launch = {"env": environment(strict), "stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | options
        self._start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _start(self):
        self.process = subprocess.Popen([BINARY, self.folder, "--format", "report", "--keep-going"], **self._launch)

    def close(self):
        """Raises if the process crashed, even while ending."""
        if self.process.stdout.closed:
            return
        try:
            self.process.communicate(timeout=TIMEOUT)
        finally:
            self.process.kill()
        assert self.process.returncode in (0, 1), f"the shell ended with status {self.process.returncode}"

    def restart(self):
        """Empties every cache."""
        self.close()
        self._start()

    def send(self, text):
        with suppress(BrokenPipeError):  # `receive` reports it, with the status.
            os.write(self.process.stdin.fileno(), text.encode())

    def receive(self, sql=""):
        watchdog = threading.Timer(TIMEOUT, self.process.kill)
        watchdog.start()
        try:
            line = self.process.stdout.readline()
        finally:
            watchdog.cancel()
        assert line, f"the shell ended with status {self.process.wait()} on: {sql}"
        report = json.loads(line)
        if "error" in report:
            error = SqlError(report["error"]["message"])
            error.add_note(sql)
            raise error
        columns = [(column["name"], column["type"]) for column in report["columns"]]
        return Answer(columns, [tuple(row) for row in report["rows"]], report["job"])

    def run(self, *statements):
        """The answer to the last statement."""
        for sql in statements:
            self.send(f"{sql};\n")
            answer = self.receive(sql)
        return answer

    def refuses(self, sql, cause):
        """Asserts that the statement fails, with a message that names `cause`."""
        with pytest.raises(SqlError) as failure:
            self.run(sql)
        # DuckDB quotes the statement under its message, and the statement names everything.
        message = str(failure.value).partition("\nLINE ")[0]
        assert str(cause).lower() in message.lower()
        assert "INTERNAL" not in message
