# `make cuda` builds the back end's shared object beside tsi. The loader, which is plain C, is always in the library.
NVCC ?= nvcc
CUDA_ARCHITECTURES ?= 80 86 89 90
CUDA_MODULE := libtsi-cuda.so
CUDA_SOURCES := $(wildcard src/cuda/*.cu)
CUDA_OBJECTS := $(CUDA_SOURCES:%.cu=$(BUILD)/nvcc/%.o)
# The shared object has its own copy of the parts of src/base that it uses, which hold no state.
CUDA_BASE_OBJECTS := $(patsubst %,$(BUILD)/pic/src/base/%.o,error memory recycler resources source text)
CUDA_LIBRARY_FOLDER = $(abspath $(dir $(realpath $(shell command -v $(NVCC))))../lib64)

# No kernel needs more than the first architecture has. So all are assembled from its PTX, which later devices load.
NVCC_TARGETS := -arch=compute_$(firstword $(CUDA_ARCHITECTURES)) -code=compute_$(firstword $(CUDA_ARCHITECTURES)) \
	$(CUDA_ARCHITECTURES:%=-code=sm_%)
NVCC_FLAGS := -std=c++20 -O2 -lineinfo --fmad=false -Isrc -Xptxas --warn-on-spills -Xfatbin -compress-all \
	-Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra
ifdef WERROR
NVCC_FLAGS += -Werror all-warnings -Xptxas --warning-as-error -Xcompiler -Werror
endif

.PHONY: cuda
cuda: $(BUILD)/tsi $(BUILD)/$(CUDA_MODULE)

# Plain `make` builds it too if there is a toolkit, but not with CUDA=0, or for sanitizers, which do not reach it.
CUDA ?= $(if $(SANITIZE),0,$(if $(shell command -v $(NVCC)),1,0))
ifneq ($(CUDA),0)
all: cuda
endif

$(BUILD)/nvcc/%.o: %.cu
	@mkdir -p $(@D)
	$(call brief,NVCC)$(NVCC) $(NVCC_FLAGS) $(NVCC_TARGETS) -MMD -MP -c $< -o $@

$(BUILD)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(call brief,CC)$(CC) $(TSI_CFLAGS) -O2 -fPIC -fvisibility=hidden -MMD -MP -c $< -o $@

$(BUILD)/$(CUDA_MODULE): $(CUDA_OBJECTS) $(CUDA_BASE_OBJECTS)
	$(call brief,LD)$(NVCC) -shared $(NVCC_TARGETS) $^ -lcublas \
		-Xlinker --no-undefined,--disable-new-dtags,-rpath,$(CUDA_LIBRARY_FOLDER) -o $@

-include $(CUDA_OBJECTS:.o=.d) $(CUDA_BASE_OBJECTS:.o=.d)
include $(wildcard tests/cuda_host/build.mk) $(wildcard tests/cuda/build.mk)
