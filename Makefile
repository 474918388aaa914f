PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
EXTENSION := python/bayesift/_core.abi3.so
export VIRTUAL_ENV := $(CURDIR)/$(VENV)
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint docs bench fuzz installs lowest build

demo: build
	"$(BIN)/bayesift" demo

test: build $(VENV)/.checks
	cargo test --locked
	OPENBLAS_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: build $(VENV)/.checks
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --all-targets --all-features -- -D warnings
	"$(BIN)/ruff" format --check .
	"$(BIN)/ruff" check .
	"$(BIN)/mypy"
	"$(BIN)/python" -m mypy.stubtest --mypy-config-file pyproject.toml bayesift._core

docs: $(VENV)/.tools
	"$(BIN)/python" -m pip install --quiet --group docs
	"$(BIN)/mkdocs" build

# `make bench SUITES=naive_bayes` runs one suite.
bench: build $(VENV)/.checks
	"$(BIN)/python" -m pip install --quiet --group bench
	"$(BIN)/python" -m benches $(SUITES)

# Needs `cargo install cargo-fuzz`. `make fuzz TARGETS=bif` runs one target.
FUZZ_SECONDS ?= 180
TARGETS ?= $(notdir $(wildcard fuzz/seeds/*))
fuzz:
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- -D warnings
	for target in $(TARGETS); do mkdir -p fuzz/corpus/$$target && \
	    cargo fuzz run --sanitizer none --codegen-units 16 $$target fuzz/corpus/$$target fuzz/seeds/$$target \
	        -- -max_total_time=$(FUZZ_SECONDS) -timeout=10 -len_control=0 -max_len=1000 || exit; done

installs: $(VENV)/.tools
	.ci/installs

lowest:
	.ci/lowest

build: $(EXTENSION)

$(EXTENSION): $(VENV)/.tools Cargo.toml Cargo.lock $(shell find src -name '*.rs')
	"$(BIN)/maturin" develop --release --locked
	"$(BIN)/python" -m compileall -q python
	touch $@

$(VENV)/.tools: pyproject.toml
	test -x "$(BIN)/python" || $(PYTHON) -m venv $(VENV)
	"$(BIN)/python" -m pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

$(VENV)/.checks: $(VENV)/.tools
	"$(BIN)/python" -m pip install --quiet --group checks
	touch $@
