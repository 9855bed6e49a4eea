"""Mirrorlake, driven as a program would drive it: through the shell with `--format report`."""

import json
import subprocess
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypedDict

from .answers import Rows
from .data import Dataset
from .errors import BenchmarkError
from .paths import MIRRORLAKE, cached


class Job(TypedDict):
    id: str
    reflections: list[str]
    rows_scanned: int
    rows_total: int


class Answer(TypedDict):
    """The parts of a report line that the benchmarks read."""

    rows: Rows
    job: Job


class Shell:
    """One process that answers statement after statement. Each must read exactly `reflections`, if given."""

    def __init__(self, lake: Path, reflections: list[str] | None = None) -> None:
        self.reflections = reflections
        self._process = subprocess.Popen(_command(lake), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def run(self, sql: str) -> Rows:
        return self.answer(sql)["rows"]

    def answer(self, sql: str) -> Answer:
        self._input.write(f"{sql};\n".encode())
        self._input.flush()
        return _answer(self._output.readline(), sql, self.reflections)

    def peak_resident_bytes(self) -> int:
        # A child's `ru_maxrss` starts from its parent's, which holds the peers' data.
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._input.close()
        self._output.close()
        self._process.wait()


class ShellProcess:
    """Starts the shell for each query."""

    def __init__(self, lake: Path, reflections: list[str]) -> None:
        self._command = [*_command(lake), "-c"]
        self._reflections = reflections

    def run(self, sql: str) -> Rows:
        process = subprocess.run([*self._command, sql], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        return _answer(process.stdout, sql, self._reflections)["rows"]


def prepared_lake(dataset: Dataset, name: str, statements: Sequence[str]) -> Path:
    """A lake that `statements` fill. Each new binary writes its own, since the files are part of what is measured."""

    def build(folder: Path) -> None:
        with closing(Shell(folder / "lake")) as shell:
            for statement in statements:
                shell.run(statement)

    recipe = (MIRRORLAKE, MIRRORLAKE.stat().st_mtime_ns, dataset.fingerprint, statements)
    return cached(f"{dataset.name}/{name}", recipe, build) / "lake"


def _command(lake: Path) -> list[str]:
    return [str(MIRRORLAKE), str(lake), "--format", "report"]


def _answer(line: bytes, sql: str, reflections: list[str] | None) -> Answer:
    if not line:
        raise BenchmarkError(f"Mirrorlake ended without answering\n{sql}")
    report = json.loads(line)
    if "error" in report:
        raise BenchmarkError(f"Mirrorlake failed: {report['error']['message']}, for\n{sql}")
    if reflections is not None and report["job"]["reflections"] != reflections:
        raise BenchmarkError(f"Mirrorlake read {report['job']['reflections']} instead of {reflections}, for\n{sql}")
    answer: Answer = report
    return answer
