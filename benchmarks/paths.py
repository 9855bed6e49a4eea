"""Where programs and files are."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MIRRORLAKE = Path(os.environ.get("MIRRORLAKE", ROOT / "build/bin/mirrorlake")).resolve()
CACHE = ROOT / "build/bench"


def cached(name: str, recipe: object, build: Callable[[Path], object]) -> Path:
    """A folder that `build` fills once, and again whenever `recipe` changes."""
    folder = CACHE / name
    stamp = folder / "recipe.sha256"
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Preparing {folder.relative_to(ROOT)}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build(folder)
        stamp.write_text(digest)  # Last, so that an interrupted build starts again.
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder, on the same disk as the peers' files."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        yield Path(folder)
