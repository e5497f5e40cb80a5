# `make cuda-host` puts a copy of tsi beside a back end that runs on the host. It is for tests only.
CUDA_HOST := $(BUILD)/cuda-host
CUDA_HOST_KERNELS := $(CUDA_SOURCES:%.cu=$(CUDA_HOST)/%.o)
CUDA_HOST_RUNTIME := $(patsubst %.cc,$(CUDA_HOST)/%.o,$(wildcard tests/cuda_host/*.cc))
CUDA_HOST_BASE := -std=c++20 -Wno-unknown-pragmas -ffp-contract=off -fno-strict-aliasing -fPIC -fvisibility=hidden \
	-I$(CURDIR)/tests/cuda_host/include
CUDA_HOST_COMPILE = $(call brief,CXX)$(CXX) $(CUDA_HOST_BASE) $(CUDA_HOST_FLAGS) -g1 -Wall -Wextra -Werror=attributes \
	$(if $(WERROR),-Werror) -Isrc -I$(BUILD)/gen -MMD -MP -c
# The compiler reports each load and store of the kernels to grid.cc.
CUDA_HOST_CHECKS := -fsanitize=kernel-address --param asan-instrumentation-with-call-threshold=0

.PHONY: cuda-host
cuda-host: $(CUDA_HOST)/tsi $(CUDA_HOST)/tsi-serve $(CUDA_HOST)/tsi-resident $(CUDA_HOST)/$(CUDA_MODULE)

$(CUDA_HOST)/tests/cuda_host/nvrtc.o: $(wildcard tests/cuda_host/include/*)
$(CUDA_HOST)/tests/cuda_host/nvrtc.o: CUDA_HOST_FLAGS += \
	-DSTAND_IN_VERSION=$(shell cat tests/cuda_host/build.mk tests/cuda_host/include/* | cksum | cut -c1-8) \
	-DSTAND_IN_COMPILER='"$(CXX) $(CUDA_HOST_BASE) -O1 $(CUDA_HOST_CHECKS) -shared -Wl,--no-as-needed $(abspath $(CUDA_HOST)/$(CUDA_MODULE))"'

$(CUDA_HOST)/%.o: %.cu | $(CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CUDA_HOST_COMPILE) -O2 $(CUDA_HOST_CHECKS) -x c++ $< -o $@

$(CUDA_HOST)/%.o: %.cc
	@mkdir -p $(@D)
	$(CUDA_HOST_COMPILE) -O3 -fvisibility=default -fno-semantic-interposition $< -o $@

$(CUDA_HOST)/$(CUDA_MODULE): $(CUDA_HOST_KERNELS) $(CUDA_HOST_RUNTIME) $(CUDA_BASE_OBJECTS)
	$(call brief,LD)$(CXX) -shared -Wl,--no-undefined,-Bsymbolic,-soname,$(CUDA_MODULE) $^ -lxxhash -o $@

$(CUDA_HOST)/self-test: $(CUDA_HOST)/tests/cuda_host/self_test.o $(CUDA_HOST_RUNTIME)
	$(call brief,LD)$(CXX) $^ $(shell pkg-config --libs check) -o $@

$(CUDA_HOST)/tsi $(CUDA_HOST)/tsi-serve $(CUDA_HOST)/tsi-resident: $(CUDA_HOST)/%: $(BUILD)/%
	@mkdir -p $(@D)
	$(call brief,CP)cp -f $< $@

-include $(CUDA_HOST_KERNELS:.o=.d) $(CUDA_HOST_RUNTIME:.o=.d) $(CUDA_HOST)/tests/cuda_host/self_test.d
