# The front door. CMake does the building; docs/development.md describes each target.

PREFIX ?= /usr/local
WERROR ?= OFF
STATIC_CODECS ?= ON
PYTHON ?= python3
VENV ?= build/venv
PYTEST_ARGS ?=
FUZZ_PRESET ?= fuzz
FUZZ_ARGS ?= -seed=1 -runs=50000 -max_total_time=8
BENCH_ARGS ?=
export SILT_STORE_SERVERS ?= build/stores

JOBS := $(shell nproc)
SOURCES = $(shell find apps bench examples fuzz include src tests -name '*.[ch]' -o -name '*.cc' | sort)
PYTHON_TOOLS := $(VENV)/.installed
BENCH_VENV := build/venv-bench
NEWEST_DELTALAKE := $(BENCH_VENV)/.installed
SPARK := $(VENV)/.spark-installed
DELTA_JARS := build/jars/.fetched
VERSION = $(shell sed -n 's/^.define SILT_VERSION "\(.*\)"/\1/p' include/silt/silt.h)
# Not every shell expands the tilde of PREFIX=~/.local.
INSTALL_PREFIX = $(patsubst ~/%,$(HOME)/%,$(PREFIX))

# $(call configure,PRESET,ARGUMENTS). CMake's errors still show, as they go to stderr.
configure = cmake --preset $(1) -DSILT_WERROR=$(WERROR) -DSILT_STATIC_CODECS=$(STATIC_CODECS) $(2) >/dev/null
unit_tests = ctest --test-dir build/$(1) --parallel $(JOBS) --output-on-failure --no-tests=error
# One process more than cores, as many tests wait for a server or a timer.
PYTEST = $(VENV)/bin/pytest -q --numprocesses $$(($(JOBS) + 1)) --dist loadfile
sanitized_tests = SILT=build/$(1)/silt $(PYTEST) -m 'not loads_library' $(PYTEST_ARGS)

.NOTPARALLEL:
.PHONY: build-asan build-tsan build-fuzz build-coverage coverage install uninstall dist deb test-install interface reference
.PHONY: all deps demo demo-postgres test test-asan test-tsan test-stores interop fuzz bench bench-growth bench-serve bench-replicate bench-stores lint style tidy format clean

all:
	@scripts/packages.sh check
	@$(call configure,release,-DSILT_TESTS=OFF)
	cmake --build --preset release

deps:
	@scripts/packages.sh install build

install: all
	DESTDIR='$(DESTDIR)' cmake --install build/release --prefix '$(INSTALL_PREFIX)'
	@if [ '$(DESTDIR)$(PREFIX)' = /usr/local ] && [ "$$(id -u)" -eq 0 ]; then ldconfig; fi

uninstall: all
	@scripts/uninstall.sh build/release '$(DESTDIR)$(INSTALL_PREFIX)'

# A package leaves the codecs to the system, which keeps them up to date.
deb: STATIC_CODECS = OFF
deb: deps all
	@scripts/packages.sh install deb
	cpack --config build/release/CPackConfig.cmake -B build/release/deb
	@mkdir -p build/dist
	mv build/release/deb/*.deb build/dist/

dist: deb
	git archive --prefix=silt-$(VERSION)/ --output build/dist/silt-$(VERSION).tar.gz HEAD
	@ls build/dist/*

demo: deps all
	@examples/demo.sh build/silt build/demo

demo-postgres: deps all
	@scripts/packages.sh install postgres
	@examples/demo-postgres.sh build/silt

test: $(PYTHON_TOOLS)
	@scripts/packages.sh install build test
	@$(call configure,release,-DSILT_TESTS=ON)
	cmake --build --preset release
	$(call unit_tests,release)
	$(PYTEST) $(PYTEST_ARGS)

build-asan build-tsan build-fuzz build-coverage: build-%:
	@scripts/packages.sh install build test clang
	@$(call configure,$*)
	cmake --build --preset $*

test-asan test-tsan: test-%: $(PYTHON_TOOLS) build-%
	$(call unit_tests,$*)
	$(call sanitized_tests,$*)

coverage: export SILT = $(CURDIR)/build/coverage/silt
coverage: export SILT_LIBRARY = $(CURDIR)/build/coverage/libsilt.so
coverage: $(PYTHON_TOOLS) build-coverage
	@scripts/packages.sh install coverage
	@scripts/store_servers.sh $(SILT_STORE_SERVERS) minio azurite
	rm -rf build/coverage/profiles
	$(call unit_tests,coverage)
	$(PYTEST) $(PYTEST_ARGS)
	$(PYTEST) tests/stores $(PYTEST_ARGS)
	$(VENV)/bin/python scripts/line_coverage.py build/coverage

test-stores: $(PYTHON_TOOLS) deps all
	@scripts/packages.sh install test
	@scripts/store_servers.sh $(SILT_STORE_SERVERS) minio azurite
	$(PYTEST) tests/stores $(PYTEST_ARGS)

test-install: $(PYTHON_TOOLS) deps all
	@scripts/packages.sh install deb installed
	$(VENV)/bin/pytest -q tests/install $(PYTEST_ARGS)

interop: $(SPARK) $(DELTA_JARS) deps all
	@scripts/packages.sh java
	$(VENV)/bin/pytest -q tests/interop $(PYTEST_ARGS)

fuzz: $(PYTHON_TOOLS) deps all build-$(FUZZ_PRESET)
	PYTHONPATH=python $(VENV)/bin/python fuzz/seeds.py build/silt build/$(FUZZ_PRESET)/seeds
	fuzz/run.sh build/$(FUZZ_PRESET) $(FUZZ_ARGS)

bench: $(PYTHON_TOOLS) $(NEWEST_DELTALAKE) deps all
	cmake --build --preset release --target bench_refresh
	$(VENV)/bin/python bench/race.py --python $(BENCH_VENV)/bin/python \
	    --json build/bench.json --chart docs/performance.svg $(BENCH_ARGS)

bench-growth: $(PYTHON_TOOLS) deps all
	$(VENV)/bin/python bench/growth.py --json build/bench-growth.json $(BENCH_ARGS)

bench-serve: $(PYTHON_TOOLS) deps all
	$(VENV)/bin/python bench/serve.py $(BENCH_ARGS)

bench-replicate: $(PYTHON_TOOLS) deps all
	@scripts/packages.sh install postgres
	$(VENV)/bin/python bench/replicate.py $(BENCH_ARGS)

bench-stores: $(PYTHON_TOOLS) deps all
	@scripts/store_servers.sh $(SILT_STORE_SERVERS) minio
	$(VENV)/bin/python bench/stores.py $(BENCH_ARGS)

lint: style tidy

style: $(PYTHON_TOOLS) deps all
	@scripts/packages.sh install test clang
	@echo clang-format
	@clang-format --dry-run --Werror $(SOURCES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/python scripts/check_layers.py
	scripts/check_interface.sh build
	$(VENV)/bin/python scripts/c_reference.py --check

interface: reference
	@scripts/packages.sh install python clang
	$(PYTHON) scripts/interface.py record

reference:
	$(PYTHON) scripts/c_reference.py

tidy:
	@scripts/packages.sh install build test clang
	@$(call configure,lint)
	@cmake --build build/lint --target silt_generated >/dev/null
	@scripts/tidy.sh build/lint $(filter-out %.h,$(SOURCES))

format: $(PYTHON_TOOLS)
	@scripts/packages.sh install clang
	@clang-format -i $(SOURCES)
	$(VENV)/bin/ruff check --select I --fix --quiet
	$(VENV)/bin/ruff format

clean:
	rm -rf build

$(PYTHON_TOOLS): requirements-dev.txt
	@scripts/packages.sh install python
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(NEWEST_DELTALAKE): requirements-bench.txt
	@scripts/packages.sh install python
	test -x $(BENCH_VENV)/bin/pip || $(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(SPARK): requirements-interop.txt $(PYTHON_TOOLS)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

# The whole folder goes on Spark's class path, where an earlier release would clash.
$(DELTA_JARS): tests/interop/pom.xml
	@scripts/packages.sh java
	rm -rf $(@D)
	mvn --batch-mode --quiet --strict-checksums --file $< dependency:copy-dependencies
	@touch $@
