.PHONY: test-cli
test: test-cli
test-cli: $(BUILD)/tsi
	sh tests/cli/run.sh $(BUILD)/tsi
	$(BUILD)/tsi test --batch $(patsubst %.examples.jsonl,%.ts,$(wildcard examples/*.examples.jsonl))

.PHONY: test-serve
test: test-serve
test-serve: $(BUILD)/tsi $(BUILD)/$(SERVER)
	TSI=$(BUILD)/tsi $(if $(QUICK),REQUESTS=400 CASES=24) python3 tests/serve/run.py

.PHONY: test-errors
test: test-errors
test-errors: $(BUILD)/tsi
	$(BUILD)/tsi test --batch tests/scripts/errors

RESIDENT := $(BUILD)/tests/conformance/resident.o
$(BUILD)/tsi-resident: $(RESIDENT) $(CLI_OBJECTS) $(BUILD)/libtsi.a
	$(LINK) -Wl,--wrap=main $^ $(TSI_LIBS) -o $@

# `make test` leaves out the two largest suites, and the modes that make a call for each case.
CHECK_CONFORMANCE = python3 tests/conformance/check.py --resident --tsi $(BUILD)/tsi-resident
DEBIAN_PACKAGES += python3
.PHONY: conformance test-conformance
test: test-conformance
test-conformance: $(BUILD)/tsi-resident
	$(CHECK_CONFORMANCE) printing refusals
	$(CHECK_CONFORMANCE) programs pitfalls archives quantized vision sampled sparse complex exported gradients storage python --modes batch

conformance: $(BUILD)/tsi-resident
	$(CHECK_CONFORMANCE) --strict --bitwise
	$(CHECK_CONFORMANCE) language pitfalls programs gradients storage python --modes batch --flags=--force-parting
	$(CHECK_CONFORMANCE) ops programs pitfalls gradients --modes batch --flags=--force-fallback
	$(CHECK_CONFORMANCE) language pitfalls programs gradients storage --as-python --modes batch --strict

.PHONY: test-aten
test: test-aten
test-aten: $(BUILD)/tsi
	python3 tests/aten/calls.py --tsi $(BUILD)/tsi

.PHONY: test-layers
test: test-layers
test-layers: $(BUILD)/tsi
	python3 tests/modules/layers.py --tsi $(BUILD)/tsi

.PHONY: test-examples
test: test-examples
test-examples: $(BUILD)/tsi $(BUILD)/libtsi-codecs.so
	python3 tests/examples/media_models.py --tsi $(BUILD)/tsi
	python3 tests/examples/models.py --tsi $(BUILD)/tsi

.PHONY: test-media
test: test-media
test-media: $(BUILD)/tsi $(BUILD)/tsi-serve $(BUILD)/libtsi-codecs.so
	python3 tests/media/check.py --tsi $(BUILD)/tsi

.PHONY: test-tokenizers
test: test-tokenizers
test-tokenizers: $(BUILD)/tsi
	python3 tests/tokenizer/check.py --tsi $(BUILD)/tsi
	$(if $(QUICK),,python3 tests/tokenizer/sweep.py --tsi $(BUILD)/tsi)

.PHONY: test-weights
test: test-weights
test-weights: $(BUILD)/tsi
	python3 tests/random/weights.py --tsi $(BUILD)/tsi
	python3 tests/random/fusion.py --tsi $(BUILD)/tsi

.PHONY: test-derivatives
test-derivatives: $(BUILD)/tsi
	python3 tests/gradients/derivatives.py --tsi $(BUILD)/tsi

# A sanitized library needs a sanitized host, so the unit tests cover it there.
.PHONY: test-install test-python
test: $(if $(SANITIZE),,test-install)
test-install: all $(BUILD)/packaging/tsi.1
	rm -rf $(BUILD)/installed
	$(MAKE) install PREFIX=$(abspath $(BUILD)/installed) DESTDIR=
	sh tests/library/install.sh $(BUILD)/installed
	$(MAKE) uninstall PREFIX=$(abspath $(BUILD)/installed) DESTDIR=
	! find $(BUILD)/installed -mindepth 1 -name '*tsi*' | grep .

# This needs NumPy. Tests that need PyTorch or pyarrow are skipped without them, and named.
test-python: $(BUILD)/$(SONAME) $(BUILD)/libtsi-codecs.so
	TSI_LIBRARY=$(abspath $<) PYTHONPATH=python $(PYTHON) tests/python/run.py

.PHONY: test-wheel
test-wheel: wheel
	python3 -m venv --clear $(BUILD)/wheel-user
	$(BUILD)/wheel-user/bin/pip install --quiet --no-compile $(BUILD)/tsi-*.whl
	$(BUILD)/wheel-user/bin/python tests/library/installed_wheel.py

# A stride of 1 fails every allocation, and takes some ten seconds without a sanitizer.
ALLOCATION_STRIDE ?= $(if $(SANITIZE),53,13)
.PHONY: test-allocations test-threads
test: test-allocations
test-allocations: $(BUILD)/allocations $(BUILD)/warm_steps
	$< $(ALLOCATION_STRIDE)
	$(if $(SANITIZE),,$(BUILD)/warm_steps)

$(BUILD)/allocations $(BUILD)/warm_steps: $(BUILD)/%: $(BUILD)/tests/library/%.o $(BUILD)/libtsi.a
	$(LINK) $^ $(foreach name,malloc calloc realloc posix_memalign free,-Wl,--wrap=$(name)) $(TSI_LIBS) -o $@

test-threads:
	$(MAKE) BUILD=$(BUILD)/threads SANITIZE=thread CFLAGS="-O1 -g1" $(addprefix $(BUILD)/threads/,unit tsi $(SERVER))
	TSAN_OPTIONS=halt_on_error=1 CK_RUN_SUITE=api $(BUILD)/threads/unit
	TSAN_OPTIONS=halt_on_error=1 TSI=$(BUILD)/threads/tsi python3 tests/serve/run.py

-include $(BUILD)/tests/library/allocations.d $(BUILD)/tests/library/warm_steps.d
include tests/fuzz/build.mk tests/arm64/build.mk
