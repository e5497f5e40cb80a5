# `make test-cuda` tests the back end on the host stand-in, and `make gpu-bundle` packs the tests for a real device.
CUDA_TEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/cuda/*.c))
CUDA_TEST_LIBS = $(shell pkg-config --libs check) $(TSI_LIBS)

.PHONY: test-cuda test-cuda-tensors gpu-bundle

$(CUDA_HOST)/cuda-unit: $(CUDA_TEST_OBJECTS) $(BUILD)/libtsi.a
	@mkdir -p $(@D)
	$(LINK) $^ $(CUDA_TEST_LIBS) -o $@

$(CUDA_HOST)/cuda-tensors: $(BUILD)/tests/library/cuda_tensors.o $(BUILD)/libtsi.a
	@mkdir -p $(@D)
	$(LINK) $^ $(CUDA_TEST_LIBS) -o $@

# The library finds the back end beside itself, after following links.
$(CUDA_HOST)/libtsi.so: $(BUILD)/libtsi.so
	@mkdir -p $(@D)
	$(call brief,CP)cp -fL $< $@

# The package needs NumPy, which `make lint-deps` installs.
NUMPY_PYTHON = $(firstword $(wildcard $(LINT_PYTHON)/bin/python) $(PYTHON))
test-cuda: test-cuda-tensors
test-cuda-tensors: cuda-host $(CUDA_HOST)/cuda-tensors $(CUDA_HOST)/libtsi.so
	TSI_CUDA_COMPILE=never $(CUDA_HOST)/cuda-tensors
	if $(NUMPY_PYTHON) -c 'import numpy' 2>/dev/null; then \
		TSI_CUDA_COMPILE=never TSI_LIBRARY=$(abspath $(CUDA_HOST))/libtsi.so PYTHONPATH=python:tests/cuda \
		$(NUMPY_PYTHON) tests/python/run.py python_tensors; \
	else echo 'SKIP tests/cuda/python_tensors.py: it needs NumPy'; fi

# Kernels are generated afresh, and their text is kept for the real NVRTC.
GENERATED := $(abspath $(CUDA_HOST))/generated
test-cuda: export XDG_CACHE_HOME = $(GENERATED)/cache
test-cuda: export CUDA_HOST_SOURCES = $(GENERATED)/sources

# Without the cache of blocks, every one is poisoned afresh and has its exact size.
test-cuda: cuda-host $(CUDA_HOST)/self-test $(CUDA_HOST)/cuda-unit
	rm -rf $(GENERATED) && mkdir -p $(GENERATED)/sources
	$(CUDA_HOST)/self-test
	TSI_CUDA_CACHE=0 $(CUDA_HOST)/cuda-unit
	python3 tests/cuda/cli_test.py $(CUDA_HOST)/tsi
	TSI=$(CUDA_HOST)/tsi python3 tests/serve/on_cuda.py
	python3 tests/cuda/counts_test.py $(CUDA_HOST)/tsi
	python3 tests/cuda/chains_test.py $(CUDA_HOST)/tsi
	TSI_CUDA_CACHE=0 $(CUDA_HOST)/tsi test --batch --device cuda $(SCRIPTS)
ifneq ($(NVCC_RELEASE),)
	python3 tests/cuda/compile_generated.py $(CUDA_LIBRARY_FOLDER)/libnvrtc.so $(GENERATED)/sources
endif

BUNDLE := $(BUILD)/tsi-gpu
BUNDLE_LIMIT := 67108864
# Unlike a run path, this older kind of path also serves the libraries that those libraries need.
BUNDLE_LINK = $(LINK) -Wl,--strip-debug,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'
GLIBC_LIBRARIES := /lib(c|m|dl|rt|pthread)\.so|/ld-

gpu-bundle: $(BUILD)/tsi-resident $(BUILD)/tsi-serve $(CUDA_TEST_OBJECTS) $(BUILD)/libtsi.a $(BUILD)/$(CUDA_MODULE)
	rm -rf $(BUNDLE)
	mkdir -p $(BUNDLE)/bin $(BUNDLE)/lib/tsi $(BUNDLE)/source $(BUNDLE)/tests
	$(BUNDLE_LINK) $(CLI_OBJECTS) $(BUILD)/libtsi.a $(TSI_LIBS) -o $(BUNDLE)/bin/tsi
	$(BUNDLE_LINK) $(SERVER_INPUTS) $(SERVER_LIBS) -o $(BUNDLE)/bin/$(SERVER)
	$(BUNDLE_LINK) -Wl,--wrap=main $(RESIDENT) $(CLI_OBJECTS) $(BUILD)/libtsi.a $(TSI_LIBS) -o $(BUNDLE)/bin/tsi-resident
	$(BUNDLE_LINK) $(CUDA_TEST_OBJECTS) $(BUILD)/libtsi.a $(CUDA_TEST_LIBS) -o $(BUNDLE)/bin/cuda-unit
	$(LINK) -shared -Wl,--strip-debug,--disable-new-dtags,-rpath,'$$ORIGIN',--version-script=src/api/exports.map \
		-Wl,--whole-archive $(BUILD)/libtsi.a -Wl,--no-whole-archive $(TSI_LIBS) -o $(BUNDLE)/lib/libtsi.so
	cp -L $$(ldd $(BUNDLE)/bin/* | awk '/=> \//{print $$3}' | grep -Ev '$(GLIBC_LIBRARIES)' | sort -u) $(BUNDLE)/lib
	cp $(BUILD)/$(CUDA_MODULE) $(BUNDLE)/lib/tsi
	cp -R Makefile src $(BUNDLE)/source
	cp -R bench python tests/cuda/on-gpu.sh $(BUNDLE)
	cp examples/suppress.* $(BUNDLE)
	cp -R tests/scripts tests/conformance tests/archives tests/cuda tests/serve $(BUNDLE)/tests
	chmod -R u+w $(BUNDLE)
	test $$(du -sb $(BUNDLE) | cut -f1) -lt $(BUNDLE_LIMIT)
	tar -czf $(BUNDLE).tar.gz -C $(BUILD) $(notdir $(BUNDLE))

-include $(CUDA_TEST_OBJECTS:.o=.d) $(BUILD)/tests/library/cuda_tensors.d
