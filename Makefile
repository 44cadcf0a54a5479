# The one entry point. CMake compiles; PGXS links and installs the extension.
PG_CONFIG ?= pg_config
PREFIX ?= /usr/local
CMAKE_FLAGS ?=

PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | sed -E 's/^[^0-9]*([0-9]+).*/\1/')
BUILD ?= build/pg$(PG_MAJOR)

all: compile

compile:
	cmake -S . -B $(BUILD) -G Ninja -DPG_CONFIG=$(PG_CONFIG) $(CMAKE_FLAGS)
	cmake --build $(BUILD)

.PHONY: all compile
