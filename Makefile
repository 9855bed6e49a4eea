# Every target installs what it needs under .deps/, given one of micromamba, mamba or conda.

DEPS := $(CURDIR)/.deps
ENV := $(DEPS)/env
SERVERS := $(DEPS)/servers
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) $(MAMBA_EXE) $(CONDA_EXE))
RUN := PATH="$(ENV)/bin:$$PATH"
PRESET ?= release
PREFIX ?= /usr/local
PACKAGE := mirrorlake-$(shell sed -n "s/^project.*VERSION \([0-9.]*\).*/\1/p" CMakeLists.txt)-linux-$(shell uname -m)
BUILD_DIR := $(if $(filter release,$(PRESET)),build,build/$(PRESET))
CONSOLE := $(BUILD_DIR)/share/mirrorlake/console
FLIGHTS := examples/data/flights-3m.parquet
# Those that lean the most on the catalog. They run on each kind of store.
SHARED_TESTS ?= $(addprefix tests/e2e/test_,branches.py policies.py reflection_scope.py transactions.py upkeep.py) \
  tests/server/test_access.py
CXX_FILES = $(shell find src tests examples -name '*.cpp' -o -name '*.h')
# clang-tools ships without compiler headers such as stddef.h. GCC's will do, all but its SSE intrinsics.
TIDY_FLAGS = -extra-arg=-idirafter"$$("$(ENV)/bin/g++" -print-file-name=include)" \
  -extra-arg=-U__SSE__ -extra-arg=-U__SSE2__ -extra-arg=-isystem"$(ENV)/include"

.PHONY: build install package demo test test-console test-interop test-package lint format bench clean
.DELETE_ON_ERROR:

build: .deps/duckdb.done .deps/drivers.done $(CONSOLE)/index.html
	$(RUN) cmake --preset $(PRESET) --log-level=WARNING
	$(RUN) cmake --build --preset $(PRESET) --target mirrorlake mirrorlake-server

install: TREE = $(shell realpath --canonicalize-missing --no-symlinks "$(PREFIX:~%=$(HOME)%)")
install: build
	$(if $(filter release,$(PRESET)),,$(error Only PRESET=release can be installed))
	$(RUN) cmake --build --preset release --target library
	rm -rf "$(DESTDIR)$(TREE)/lib/mirrorlake"
	$(RUN) cmake --install build --prefix "$(TREE)" > /dev/null
	$(RUN) python packaging/bundle.py "$(DESTDIR)$(TREE)"

package:
	rm -rf build/package dist && mkdir dist
	$(MAKE) install DESTDIR= PREFIX="$(CURDIR)/build/package/$(PACKAGE)"
	tar --create --gzip --owner=0 --group=0 --file dist/$(PACKAGE).tar.gz --directory build/package $(PACKAGE)

demo: build $(FLIGHTS)
	rm -rf build/demo-lake
	$(BUILD_DIR)/bin/mirrorlake build/demo-lake -f examples/flights.sql

test: build .deps/python.done
	$(RUN) cmake --build --preset $(PRESET) --target unit_tests faults clock
	$(BUILD_DIR)/bin/unit_tests --gtest_brief=1
	$(RUN) MIRRORLAKE=$(BUILD_DIR)/bin/mirrorlake python -m pytest -q tests/e2e
	$(RUN) MIRRORLAKE=$(BUILD_DIR)/bin/mirrorlake python -m pytest -q tests/server

# It needs chromium on the PATH.
test-console: build .deps/python.done
	$(RUN) MIRRORLAKE=$(BUILD_DIR)/bin/mirrorlake python -m pytest -q tests/console

# Against real servers, on loopback: PostgreSQL, S3, Nessie, an Iceberg REST catalog and Spark.
# It needs Java 25 and Maven 3.10.
test-interop: build .deps/python.done .deps/servers.done .deps/java.done .deps/spark.done
	$(RUN) MIRRORLAKE=$(BUILD_DIR)/bin/mirrorlake python -m pytest -q tests/interop
	$(RUN) MIRRORLAKE=$(BUILD_DIR)/bin/mirrorlake python -m pytest -q --shared $(SHARED_TESTS)

# It uses the S3 and PostgreSQL servers of test-interop.
test-package: package .deps/python.done .deps/servers.done
	$(RUN) python -m pytest -q tests/package

# To run clang-tidy on one folder only: make lint TIDY=_sql
lint: .deps/duckdb.done .deps/python.done .deps/web.done
	$(RUN) clang-format --dry-run --Werror $(CXX_FILES)
	$(RUN) python scripts/check_names.py src tests/unit
	$(RUN) ruff format --check .
	$(RUN) ruff check .
	$(RUN) mypy
	$(RUN) actionlint
	$(RUN) npm --prefix web run --silent lint
	$(RUN) cmake --preset lint --log-level=WARNING
	$(RUN) run-clang-tidy -quiet -p build/lint $(TIDY_FLAGS) $(TIDY)

format: .deps/python.done .deps/web.done
	$(RUN) clang-format -i $(CXX_FILES)
	$(RUN) ruff format .
	$(RUN) npm --prefix web run --silent format

# For example: make bench BENCH="B1 --scale 1"
bench: build .deps/bench.done $(FLIGHTS)
	.deps/bench/bin/python -m benchmarks $(BENCH)

clean:
	rm -rf build dist

.deps/env.done: environment.yml
	$(if $(CONDA),,$(error micromamba, mamba or conda is needed; get one with: "$$SHELL" <(curl -L micro.mamba.pm/install.sh)))
	rm -rf "$(ENV)"
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file environment.yml
	touch $@

.deps/duckdb.done: scripts/duckdb-source.txt .deps/env.done
	rm -rf .deps/duckdb && mkdir .deps/duckdb
	$(RUN) python -m pip download --quiet --no-deps --no-binary duckdb --require-hashes -r $< -d .deps/duckdb
	tar -xzf .deps/duckdb/duckdb-*.tar.gz -C .deps/duckdb --strip-components=3 --wildcards \
	  '*/external/duckdb/src/include' '*/external/duckdb/extension/*/include' '*/external/duckdb/third_party' \
	  '*/external/duckdb/extension/tpch/dbgen/queries' '*/external/duckdb/extension/tpcds/dsdgen/*.sql'
	rm .deps/duckdb/duckdb-*.tar.gz
	touch $@

# These are loaded when a source needs them, from where the linked libraries are.
.deps/drivers.done: scripts/drivers.txt .deps/env.done
	$(RUN) python -m pip install --quiet --root-user-action=ignore --no-deps --upgrade --target .deps/drivers -r $<
	ln -sf "$(DEPS)"/drivers/*/libadbc_driver_*.so "$(ENV)"/duckdb/extensions/*/*/httpfs.duckdb_extension "$(ENV)/lib"
	touch $@

.deps/python.done: requirements.txt .deps/env.done
	$(RUN) python -m pip install --quiet --root-user-action=ignore -r $<
	touch $@

.deps/web.done: web/package-lock.json .deps/env.done
	$(RUN) npm --prefix web ci --silent
	touch $@

$(CONSOLE)/index.html: $(shell find web/src -type f ! -name schema.d.ts) web/index.html web/vite.config.ts .deps/web.done
	$(RUN) npm --prefix web run --silent build -- --logLevel warn --outDir "$(abspath $(@D))" --emptyOutDir

.deps/servers.done: tests/interop/environment.yml | .deps/env.done
	rm -rf "$(SERVERS)"
	"$(CONDA)" env create --yes --quiet --prefix "$(SERVERS)" --file $<
	touch $@

.deps/jars.done: tests/interop/java/pom.xml | .deps/env.done
	rm -rf .deps/jars
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory="$(DEPS)/jars"
	touch $@

.deps/java.done: $(wildcard tests/interop/java/*.java) .deps/jars.done
	rm -rf .deps/java
	javac --release 25 -proc:none -classpath '.deps/jars/*' -d .deps/java $(filter %.java,$^)
	touch $@

.deps/spark.done: $(wildcard tests/interop/spark/*.*) | .deps/env.done
	rm -rf .deps/spark
	"$(CONDA)" env create --yes --quiet --prefix "$(DEPS)/spark" --file tests/interop/spark/environment.yml
	$(RUN) python -m pip install --quiet --root-user-action=ignore --target .deps/spark/python \
	  -r tests/interop/spark/requirements.txt
	mvn --batch-mode --quiet --file tests/interop/spark/pom.xml dependency:copy-dependencies \
	  -DexcludeTransitive -DoutputDirectory="$(DEPS)/spark/python/pyspark/jars"
	touch $@

# The peers get an environment of their own: the newest DuckDB is not the one that the tests compare with.
.deps/bench.done: benchmarks/requirements.txt .deps/env.done
	$(RUN) python -m venv --clear .deps/bench
	.deps/bench/bin/python -m pip install --quiet -r $<
	touch $@

# Three million US flights (Bureau of Transportation Statistics), as published in vega-datasets.
$(FLIGHTS): | .deps/env.done
	mkdir -p $(@D)
	cd .deps && $(RUN) npm pack --silent vega-datasets@3.3.1
	tar -xzf .deps/vega-datasets-3.3.1.tgz -C $(@D) --strip-components=2 package/data/$(@F)
	rm .deps/vega-datasets-3.3.1.tgz
