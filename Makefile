# The one entry point. CMake compiles; PGXS links and installs the extension.
#
#   make, make extension   build everything, or the extension alone
#   make install           honours PG_CONFIG, DESTDIR and PREFIX; also install-extension, install-programs
#   make uninstall         removes what make install wrote
#   make package           Debian packages, in build/packages
#   make demo, make dev    a private stack: a short tour, or a psql prompt. BROKER=none|host:port
#   make test              SUITE=unit|pgtap|regress|system and K=pattern choose a part
#   make top-picture       redraws docs/notify-top.svg from a real run
#   make lint, make bench  ARGS=--help lists their options
#   make chaos             faults under load, then a check of the logs. SEED=1 SIZE=200000 ARGS=--help
#   make fuzz              libFuzzer on each parser. FOR=30 seconds each; K=pattern chooses some
#
# CONDA_PG=18 builds and tests with conda-forge's PostgreSQL of that version, librdkafka and libcurl.
# SANITIZE=address,undefined does so with those sanitizers. Each has a build folder of its own.
# make test SANITIZE=thread runs the sender's system tests, with the sender alone instrumented.
PG_CONFIG ?= pg_config
PREFIX ?= /usr/local
PYTHON ?= /usr/bin/python3

ifdef CONDA_PG
LIBRARIES := $(shell scripts/conda_postgres.sh '$(CONDA_PG)')
$(if $(LIBRARIES),,$(error CONDA_PG=$(CONDA_PG) is not available))
override PG_CONFIG := $(LIBRARIES)/bin/pg_config
endif

comma := ,
PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | sed -E 's/^[^0-9]*([0-9]+).*/\1/')
BUILD ?= build/$(if $(CONDA_PG),conda,pg)$(PG_MAJOR)$(if $(SANITIZE),-$(subst $(comma),-,$(SANITIZE)))

MAKEFLAGS += --no-print-directory
PACKAGES = PG_CONFIG='$(PG_CONFIG)' scripts/packages.sh
NAME_MISSING = $(PACKAGES) check build; exit 1
PGXS_MAKE = $(MAKE) -s -C $(BUILD) -f pgxs.mk
PGXS_DESTDIR = DESTDIR="$(if $(DESTDIR),$$(realpath -m '$(DESTDIR)'))"
RUN = NOTIFY_BUILD='$(abspath $(BUILD))' PYTHONPATH='$(CURDIR)/scripts' exec $(PYTHON)
BROKER_PACKAGES = $(if $(BROKER),,broker)

all: extension programs

configure:
	@command -v '$(PG_CONFIG)' >/dev/null \
	  || { echo 'Cannot find $(PG_CONFIG); set PG_CONFIG.' >&2; $(NAME_MISSING); }
	@output=$$(cmake -S . -B $(BUILD) -G Ninja -DNOTIFY_SANITIZE=$(SANITIZE) $(CMAKE_FLAGS) \
	  $(if $(CONDA_PG),-DNOTIFY_LIBRARIES='$(LIBRARIES)') \
	  -DPG_CONFIG="$$(realpath -s "$$(command -v '$(PG_CONFIG)')")") \
	  || { echo "$$output" >&2; $(NAME_MISSING); }

programs: configure
	@cmake --build $(BUILD) || { $(NAME_MISSING); }

extension: configure
	@cmake --build $(BUILD) --target $(addprefix notify_,extension core protocol kafka) \
	  || { $(NAME_MISSING); }
	@cat $(sort $(wildcard sql/[0-9]*.sql)) > $(BUILD)/joined.sql
	@$(PGXS_MAKE)

install: install-extension install-programs

install-extension: extension
	$(PGXS_MAKE) install $(PGXS_DESTDIR)

install-programs: programs
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(BUILD)/bin/notify-*

uninstall: configure
	$(PGXS_MAKE) uninstall $(PGXS_DESTDIR)
	for program in $(notdir $(wildcard $(BUILD)/bin/notify-*)); do rm -f '$(DESTDIR)$(PREFIX)/bin/'$$program; done

# What the private clusters of the demo, the tests and the benchmark load.
stage: extension
	@cmake --build $(BUILD) --target shifted_clock sanitizer_first >/dev/null
	@rm -rf $(BUILD)/stage
	@$(PGXS_MAKE) install DESTDIR=stage

# These run make again once the packages are there, as PG_MAJOR may only then be known.
demo dev:
	@$(PACKAGES) ensure build demo $(BROKER_PACKAGES)
	@$(MAKE) run-$@

package:
	@$(PACKAGES) ensure build package
	@$(MAKE) run-package

# The system's own PostgreSQL is the one that the pg_upgrade test starts from.
test:
	@$(if $(CONDA_PG),scripts/packages.sh ensure build demo && $(MAKE) stage CONDA_PG= SANITIZE=)
	@$(PACKAGES) ensure build demo broker test package
	@$(MAKE) run-test CMAKE_FLAGS='$(CMAKE_FLAGS) -DNOTIFY_TESTS=ON'

lint:
	@$(PACKAGES) ensure build demo test lint
	@$(MAKE) run-lint CMAKE_FLAGS='$(CMAKE_FLAGS) -DNOTIFY_TESTS=ON -DNOTIFY_WERROR=ON'

bench:
	@$(PACKAGES) ensure build demo bench $(BROKER_PACKAGES)
	@$(MAKE) run-bench

chaos:
	@$(PACKAGES) ensure build demo broker test
	@$(MAKE) run-chaos

fuzz:
	@$(PACKAGES) ensure build demo fuzz
	@$(MAKE) run-fuzz BUILD=build/fuzz SANITIZE=fuzzer-no-link,address,undefined \
	  CMAKE_FLAGS='$(CMAKE_FLAGS) -DNOTIFY_FUZZ=ON -DCMAKE_CXX_COMPILER=clang++-19'

run-demo run-dev: run-%: programs stage
	@$(RUN) scripts/$*.py --broker '$(BROKER)'

run-package: programs stage
	@packaging/build.sh $(BUILD) build/packages

ifeq ($(SANITIZE),thread)
run-test: configure
	@cmake --build $(BUILD) --target notify-sender
	@NOTIFY_SENDER='$(abspath $(BUILD))/bin/notify-sender' $(MAKE) run-test SANITIZE= SUITE=system \
	  K='$(or $(K),test_sender_ or test_fcm_ or test_pipeline)'
else
run-test: programs stage
	@$(RUN) scripts/run_tests.py $(SUITE) $(if $(K),-k '$(K)')
endif

top-picture: programs stage
	@$(PACKAGES) ensure demo test $(BROKER_PACKAGES)
	@$(RUN) scripts/top_picture.py --broker '$(BROKER)'

run-lint: programs stage
	@$(RUN) scripts/lint.py $(ARGS)

run-bench: programs stage
	@$(RUN) -m bench --broker '$(BROKER)' $(ARGS)

run-chaos: programs stage
	@cd test && $(RUN) -m chaos $(if $(SEED),--seed '$(SEED)') $(if $(SIZE),--size '$(SIZE)') $(ARGS)

run-fuzz: configure
	@cmake --build $(BUILD) --target fuzzers
	@cd test && $(RUN) -m fuzz $(if $(FOR),--seconds '$(FOR)') -k '$(K)'

clean:
	rm -rf build

# Ninja works in parallel, but two of them must not share a folder.
.NOTPARALLEL:
.PHONY: top-picture
.PHONY: all configure programs extension install install-extension install-programs stage clean \
	demo dev test lint bench run-demo run-dev run-test run-lint run-bench \
	uninstall package run-package chaos run-chaos fuzz run-fuzz
