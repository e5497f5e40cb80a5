# `make arm64` cross-builds the program and the unit tests, and `make test-arm64` runs them under qemu-user.
ARM64 := $(BUILD)/arm64
ARM64_ROOT := $(abspath $(ARM64)/root)
ARM64_LIBRARIES := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu
ARM64_CC ?= aarch64-linux-gnu-gcc
# This is the cheapest to compile. The kernels are optimised all the same.
ARM64_CFLAGS ?= -O0
ARM64_PACKAGES := libc6-dev check libjansson-dev libzip-dev libutf8proc-dev libsleef-dev libpthreadpool-dev zlib1g-dev \
	libxxhash-dev libpcre2-dev libopenblas0-pthread
QEMU := qemu-aarch64 -L $(ARM64_ROOT) -E LD_LIBRARY_PATH=$(ARM64_LIBRARIES)/openblas-pthread
# Conversions, rounding, NaNs, each family of kernels, and some whole programs.
ARM64_OPERATORS := byte conv2d exp floor_divide half linalg_solve long matmul max pow remainder round softmax sort sqrt to
ARM64_PROGRAMS := conv2d_image kmeans mandelbrot transformer_encoder

.PHONY: arm64-deps arm64 test-arm64
arm64-deps:
	$(APT_INSTALL) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

$(ARM64)/unpacked: tests/arm64/build.mk
	$(call brief,APT)sh tests/arm64/unpack.sh $(ARM64_ROOT) $(ARM64_PACKAGES)
	@touch $@

arm64: $(ARM64)/unpacked
	PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_LIBDIR=$(ARM64_LIBRARIES)/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
		$(MAKE) BUILD=$(ARM64) CC="$(ARM64_CC) --sysroot=$(ARM64_ROOT)" AR=aarch64-linux-gnu-ar \
		CFLAGS="$(ARM64_CFLAGS)" CUDA=0 $(ARM64)/tsi $(ARM64)/tsi-resident $(ARM64)/unit

# qemu translates the program anew in each process, so the conformance suite gets one that stays.
$(ARM64)/emulated: tests/arm64/build.mk | $(ARM64)/unpacked
	$(call brief,GEN)printf '#!/bin/sh\nexec %s\n' '$(QEMU) -cpu cortex-a72 $(abspath $(ARM64))/tsi-resident' > $@
	@chmod +x $@

# The Neoverse has dot products, and the Cortex only what every arm64 has. Forking would cost more translations.
test-arm64: arm64 $(ARM64)/emulated
	CK_FORK=no $(QEMU) -cpu neoverse-n1 $(ARM64)/unit
	CK_FORK=no CK_RUN_SUITE=cpu_matrices $(QEMU) -cpu cortex-a72 $(ARM64)/unit
	python3 tests/conformance/check.py --tsi $(ARM64)/emulated --resident --modes batch --timeout 600 \
		$(ARM64_OPERATORS:%=ops/%.ts) $(ARM64_PROGRAMS:%=programs/%.ts)
