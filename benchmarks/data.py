"""The datasets, as the Parquet files from which every engine loads them."""

import subprocess
import sysconfig
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from .errors import BenchmarkError
from .paths import ROOT, cached

TPCH_TABLES = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")


@dataclass(frozen=True)
class Dataset:
    name: str
    files: dict[str, Path]  # by table
    scale: float | None = None  # TPC-H only

    @property
    def fingerprint(self) -> list[tuple[str, int]]:
        """Tells whether what was derived from these files is out of date."""
        return [(str(file), file.stat().st_size) for file in self.files.values()]


def literal(path: Path) -> str:
    """A path as an SQL string."""
    return "'" + str(path).replace("'", "''") + "'"


def load_statement(table: str, file: Path, layout: str = "") -> str:
    return f"CREATE TABLE {table}{layout and ' '}{layout} AS FROM {literal(file)}"


def view_statement(table: str, file: Path) -> str:
    return f"CREATE VIEW {table} AS FROM {literal(file)}"


def tpch(scale: float) -> Dataset:
    def generate(folder: Path) -> None:
        generator = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
        subprocess.run([generator, "parquet", "--quiet", "-s", str(scale), "-o", folder], check=True)

    name = f"SF{scale:g}"
    folder = cached(f"{name}/source", version("tpchgen-cli"), generate)
    return Dataset(name, {table: folder / f"{table}.parquet" for table in TPCH_TABLES}, scale)


def flights() -> Dataset:
    file = Path("examples/data/flights-3m.parquet")
    if not (ROOT / file).exists():
        raise BenchmarkError(f"{file} is missing; run `make {file}`")
    return Dataset("flights", {"flights": ROOT / file})
