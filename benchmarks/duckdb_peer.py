"""DuckDB, in this process and as a new process of its CLI."""

import subprocess
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path

import duckdb
import pyarrow as pa

from .answers import Rows, from_csv
from .data import Dataset, literal, load_statement, view_statement
from .errors import BenchmarkError
from .paths import CACHE, cached

# DuckDB's default, so that new processes, which are told nothing, use as many as the other sides.
THREADS: int = duckdb.sql("SELECT current_setting('threads')").fetchall()[0][0]


class DuckDB:
    def __init__(self, database: Path | str = ":memory:", read_only: bool = False) -> None:
        self._connection = duckdb.connect(database, read_only, {"temp_directory": str(CACHE / "spill")})
        self.run("SET enable_progress_bar = false; SET parquet_metadata_cache = true")

    def run(self, sql: str) -> Rows:
        return self._connection.execute(sql).fetchall()

    def table(self, sql: str) -> pa.Table:
        return self._connection.sql(sql).to_arrow_table()

    def close(self) -> None:
        self._connection.close()


class DuckDBProcess:
    """Starts the CLI for each query."""

    def __init__(self, database: Path) -> None:
        # The `duckdb` command of this package is a Python script, whose start would count against DuckDB.
        executable = str(distribution("duckdb-cli").locate_file("duckdb_cli/duckdb"))
        options = ["-init", "/dev/null", "-readonly", "-csv", "-nullvalue", ""]
        self._command = [executable, *options, str(database), "-c"]

    def run(self, sql: str) -> Rows:
        process = subprocess.run([*self._command, sql], stdin=subprocess.DEVNULL, capture_output=True)
        if process.returncode:
            raise BenchmarkError(f"DuckDB's CLI failed: {process.stderr.decode()}")
        return from_csv(process.stdout)


def on_parquet(dataset: Dataset) -> DuckDB:
    return DuckDB(parquet_views(dataset), read_only=True)


def on_native_tables(dataset: Dataset) -> DuckDB:
    statements = [load_statement(table, file) for table, file in dataset.files.items()]
    return on_database(dataset, "native", statements)


def on_database(dataset: Dataset, name: str, statements: list[str]) -> DuckDB:
    """A database in DuckDB's own storage, which `statements` fill."""
    recipe = (duckdb.__version__, dataset.fingerprint, statements)
    folder = cached(
        f"{dataset.name}/{name}", recipe, lambda folder: create_database(folder / f"{name}.duckdb", statements)
    )
    return DuckDB(folder / f"{name}.duckdb", read_only=True)


def copy_statement(source: Path, target: Path) -> str:
    return f"COPY (FROM {literal(source)}) TO {literal(target)}"


def parquet_views(dataset: Dataset) -> Path:
    """A database of views on files that DuckDB wrote. Stored views spare a new process the files it does not query."""

    def build(folder: Path) -> None:
        statements = []
        for table, source in dataset.files.items():
            file = folder / f"{table}.parquet"
            statements += [copy_statement(source, file), view_statement(table, file)]
        create_database(folder / "views.duckdb", statements)

    return cached(f"{dataset.name}/parquet", (duckdb.__version__, dataset.fingerprint), build) / "views.duckdb"


def create_database(database: Path, statements: list[str]) -> None:
    with closing(DuckDB(database)) as connection:
        for statement in statements:
            connection.run(statement)
