"""ClickHouse, in this process through chdb."""

from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from chdb.session import Session

from .answers import Rows, from_csv
from .data import Dataset
from .duckdb_peer import THREADS
from .paths import cached


class ClickHouse:
    def __init__(self, folder: Path) -> None:
        self._session = Session(str(folder / "clickhouse"))
        self.run(f"SET max_threads = {THREADS}, session_timezone = 'UTC', format_csv_null_representation = ''")

    def run(self, sql: str) -> Rows:
        return from_csv(self._session.query(sql, "CSVWithNames").bytes())

    def close(self) -> None:
        self._session.close()


def on_projections(dataset: Dataset, name: str, statements: list[str]) -> ClickHouse:
    """A database that `statements` fill, which refuses any query that no projection serves."""

    def build(folder: Path) -> None:
        with closing(ClickHouse(folder)) as session:
            for statement in statements:
                session.run(statement)

    session = ClickHouse(
        cached(f"{dataset.name}/{name}-chdb", (version("chdb"), dataset.fingerprint, statements), build)
    )
    session.run("SET force_optimize_projection = 1")
    return session
