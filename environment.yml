# Everything that builds, tests and lints Mirrorlake. The Makefile installs it under .deps/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16.2
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - clang-tools=22.1
  - actionlint=1.7
  - libduckdb=1.5.1
  - duckdb-extension-httpfs=1.5.1
  # Arrow's newer builds on PyPI are not optimized, and take nine times as long to decode rows.
  - libadbc-driver-postgresql=0.11.0
  - libarrow-flight-sql=23.0.1
  - cpp-httplib=0.43.2
  - libsodium=1.0.22
  - libcurl=8
  - libpq
  - sqlitecpp=3.3.3
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - libedit=3.1
  - indicators=2.3
  - xxhash=0.8.3
  - zlib=1.3.2
  - mimalloc=3.2.7
  - gtest=1.17.0
  # DuckDB 1.5.1, which the tests compare with, has no build for 3.15.
  - python=3.14
  - pip
  - nodejs=26
