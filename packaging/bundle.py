"""Adds to an installed tree what makes it stand alone: other projects' libraries, their licences, and our headers."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEPS = ROOT / ".deps"
ENV = DEPS / "env"
LOADED_ON_DEMAND = [
    "httpfs.duckdb_extension",
    "libadbc_driver_postgresql.so",
    "libadbc_driver_sqlite.so",
    "libcurl.so.4",
    "libpq.so.5",
]
HEADER_ONLY = ["cli11", "cpp-httplib", "indicators", "nlohmann_json", "xxhash"]
PUBLIC_HEADERS = ["lake/lake.h", "lake/scheduler.h"]
# Conda writes its own folder into libraries. The first pattern that fits what follows it gives the system's place.
SYSTEM_PLACES = {
    rb"/lib:.*": rb"$ORIGIN",
    rb"/lib/libsqlite3\.so": rb"libsqlite3.so.0",
    rb"/ssl/cacert\.pem": rb"/etc/ssl/certs/ca-certificates.crt",
    rb"/share/terminfo": rb"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    rb"(/ssl.*)": rb"/etc\1",
    rb"(/(etc|var)\b.*)": rb"\1",
    rb"(.*)": rb"/usr\1",
}


def needed_by(programs: Iterable[Path]) -> set[Path]:
    """All that is not the C library's."""
    listing = subprocess.check_output(["ldd", *programs], text=True, env={"LD_LIBRARY_PATH": str(ENV / "lib")})
    if missing := re.search(r"\S+ => not found", listing):
        sys.exit(missing[0])
    found = (Path(path) for path in re.findall(r"=> (.+) \(0x", listing))
    return {path for path in found if path.is_relative_to(ENV)}


def for_any_machine(library: bytes) -> bytes:
    """Keeps every offset: conda leaves zeros after each text that it has changed."""
    home = bytes(ENV)

    def on_system(rest: bytes) -> bytes:
        return next(fit.expand(place) for known, place in SYSTEM_PLACES.items() if (fit := re.fullmatch(known, rest)))

    def replace(found: re.Match[bytes]) -> bytes:
        text = b"".join(on_system(rest) for rest in found[1].split(home))
        if len(text) >= len(found[0]):
            sys.exit(f"There is no room for {text!r} in a library")
        return text.ljust(len(found[0]), b"\0")

    return re.sub(re.escape(home) + rb"([^\0\n]*)\0+", replace, library)


def copy_libraries(libraries: Iterable[Path], folder: Path) -> None:
    for library in libraries:
        (folder / library.name).write_bytes(for_any_machine(library.read_bytes()))


def copy_licences(libraries: Iterable[Path], folder: Path) -> None:
    files = {library.resolve() for library in libraries}
    names = {str(file.relative_to(ENV)) for file in files if file.is_relative_to(ENV)}
    index = []
    for record in sorted((ENV / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in HEADER_ONLY and names.isdisjoint(package["files"]):
            continue
        index.append(f"{package['name']} {package['version']}: {package['license']}\n")
        information = Path(package["extracted_package_dir"], "info")
        if not information.is_dir():
            sys.exit(f"Conda's cache has lost {package['name']} and its licence; remove .deps to fetch it again")
        installed = {(ENV / name).parent for name in package["files"] if name.startswith("share/licenses/")}
        for licences in filter(Path.is_dir, [information / "licenses", *installed]):
            shutil.copytree(licences, folder / package["name"], dirs_exist_ok=True)
    (folder / "INDEX.txt").write_text("".join(index))
    for wheel in (DEPS / "drivers").glob("*.dist-info"):
        shutil.copytree(wheel / "licenses", folder / wheel.stem.partition("-")[0], dirs_exist_ok=True)
    for licence in (DEPS / "duckdb").rglob("LICENSE"):
        shutil.copy(licence, folder / "libduckdb" / f"LICENSE.{licence.parent.name}")


def copy_headers(folder: Path) -> None:
    """With all that they include, under a prefix that keeps them apart from another project's."""
    include = re.compile(r'#include "(.+)"')
    names = list(PUBLIC_HEADERS)
    for name in names:
        text = (ROOT / "src" / name).read_text()
        names += [each for each in include.findall(text) if each not in names]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(include.sub(r"#include <mirrorlake/\1>", text))


def main(prefix: Path) -> None:
    private = prefix / "lib/mirrorlake"
    on_demand = [ENV / "lib" / name for name in LOADED_ON_DEMAND]
    built = [*(ROOT / "build/bin").glob("mirrorlake*"), *(ROOT / "build/lib/mirrorlake").glob("*.so")]
    libraries = needed_by([*built, *on_demand]) | set(on_demand)
    copy_libraries(libraries, private)
    copy_licences(libraries, prefix / "share/mirrorlake/licenses")
    copy_headers(prefix / "include/mirrorlake")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
