# `make lint` checks the format of all C, CUDA and Python, and runs clang-tidy, ruff and mypy.
LINT := $(BUILD)/lint
LINT_PYTHON := $(LINT)/python
FORMATTED := $(shell find include src tests examples -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cc')
TIDY_STAMPS := $(patsubst %,$(LINT)/%.tidy,$(filter %.c,$(FORMATTED)))

.PHONY: lint lint-deps lint-format lint-layers lint-python
lint: lint-format lint-layers lint-python $(TIDY_STAMPS)

lint-deps: deps
	$(APT_INSTALL) clang-format clang-tidy python3-venv
	python3 -m venv $(LINT_PYTHON)
	$(LINT_PYTHON)/bin/pip install --quiet ruff mypy numpy

lint-format:
	$(call brief,CHECK)clang-format --dry-run -Werror $(FORMATTED)

lint-layers:
	python3 tests/layers.py

lint-python:
	$(LINT_PYTHON)/bin/ruff check .
	$(LINT_PYTHON)/bin/ruff format --check .
	$(LINT_PYTHON)/bin/mypy

# The analyzer's budget for each function. Its default of 225000 takes ten times as long, which CI cannot spare.
ANALYZER_NODES ?= 12000
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

$(LINT)/src/cpu/kernels/%: TIDY_FLAGS := -DKERNEL_SET=portable -DREAL_BYTES=4
$(LINT)/%.tidy: % .clang-tidy $(filter %.h,$(FORMATTED)) | $(GENERATED_HEADERS)
	$(call brief,TIDY)clang-tidy --quiet $< -- $(filter-out -Werror,$(TSI_CFLAGS)) $(TIDY_FLAGS) $(ANALYZER_FLAGS)
	@mkdir -p $(@D) && touch $@
