# The sources in kernels/ are compiled once for each instruction set, and real_kernels.c for each precision too.
CPU_SETS := portable
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
CPU_SETS += avx2 avx512
endif
# On Skylake a loop whose jump touches a 32-byte boundary is not cached decoded, and can be a fifth slower.
TO_ASSEMBLER := -Wa,
CPU_ALIGN_JUMPS := $(if $(findstring clang,$(shell $(CC) --version)),,$(TO_ASSEMBLER))-mbranches-within-32B-boundaries
CPU_FLAGS_avx2 := -mavx2 -mfma -mf16c $(CPU_ALIGN_JUMPS)
CPU_FLAGS_avx512 := $(CPU_FLAGS_avx2) -mavx512f -mavx512dq -mavx512bw -mavx512vl

# Accumulators stay in registers only if loops are unrolled, so kernels are optimised even in a debugging build.
# Instrumenting all those copies would take minutes, so a sanitizer gets the same code with its loops rolled.
CPU_OPTIMISE := $(if $(SANITIZE),-O1 -DCOMPACT_KERNELS,-O2 -ftree-vectorize -funswitch-loops)
CPU_COMPILE = $(COMPILE) $(CPU_OPTIMISE) -g1 $(CPU_FLAGS_$*) -DKERNEL_SET=$*
CPU_BUILD := $(BUILD)/src/cpu/kernels

$(CPU_SETS:%=$(CPU_BUILD)/set_%.o): $(CPU_BUILD)/set_%.o: src/cpu/kernels/kernel_set.c
	@mkdir -p $(@D)
	$(CPU_COMPILE) $< -o $@

$(CPU_SETS:%=$(CPU_BUILD)/float32_%.o): $(CPU_BUILD)/float32_%.o: src/cpu/kernels/real_kernels.c
	@mkdir -p $(@D)
	$(CPU_COMPILE) -DREAL_BYTES=4 $< -o $@

$(CPU_SETS:%=$(CPU_BUILD)/float64_%.o): $(CPU_BUILD)/float64_%.o: src/cpu/kernels/real_kernels.c
	@mkdir -p $(@D)
	$(CPU_COMPILE) -DREAL_BYTES=8 $< -o $@

LIBRARY_OBJECTS += $(foreach part,set float32 float64,$(CPU_SETS:%=$(CPU_BUILD)/$(part)_%.o))
