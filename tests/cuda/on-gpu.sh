#!/bin/bash
# Runs the checks of a bundle from `make gpu-bundle` on this machine's GPU.
# Usage: ./on-gpu.sh [STEP...], where a step is one of the step_ functions below. By default: all but rebuild.
set -u
cd "$(dirname "$0")" || exit 2
NVCC=${NVCC:-$(command -v nvcc || echo /usr/local/cuda/bin/nvcc)}
PYTHON=${PYTHON:-python3}
toolkit=$(dirname "$(dirname "$(realpath -m "$NVCC")")")
PATH=$PATH:$toolkit/bin

# PyTorch brings its own cuBLAS, so only tsi is pointed at the toolkit's.
[ -e "$toolkit/lib64/libcublas.so" ] && ln -sf "$toolkit"/lib64/libcublas{,Lt}.so.* lib/

conform() {
    "$PYTHON" tests/conformance/check.py --device cuda --tsi bin/tsi "$@"
}

# For a toolkit of another major version than the one that made the bundle, or after a change to the kernels.
step_rebuild() {
    make -C source -j"$(nproc)" NVCC="$NVCC" build/libtsi-cuda.so && cp source/build/libtsi-cuda.so lib/tsi/
}

step_devices() {
    local listing
    listing=$(bin/tsi devices)
    echo "$listing"
    grep -v 'not usable' <<< "$listing" | grep -q '^cuda:'
}

step_tests() {
    bin/cuda-unit --gpu && bin/tsi test --batch --device cuda tests/scripts
}

# Every call of tsi starts CUDA afresh, so the mode with the fewest calls is the default.
step_conformance() {
    local status=0
    conform --modes "${MODES:-batch}" --strict ops programs pitfalls || status=1
    conform --modes "${MODES:-batch}" language || status=1
    return $status
}

step_sanitizer() {
    local tool status=0
    for tool in memcheck racecheck synccheck initcheck; do
        TSI_CUDA_CACHE=0 compute-sanitizer --tool $tool --error-exitcode 1 bin/cuda-unit --gpu || status=1
    done
    return $status
}

step_bench() {
    "$PYTHON" bench/bench.py --device cuda --scale "${SCALE:-20}" --tsi bin/tsi --json bench.json
}

[ $# -gt 0 ] || set -- devices tests conformance sanitizer bench
failed=()
for step in "$@"; do
    if ! declare -F "step_$step" > /dev/null; then
        echo "no step '$step': choose from rebuild, devices, tests, conformance, sanitizer and bench" >&2
        exit 2
    fi
    echo "== $step"
    "step_$step" && continue
    failed+=("$step")
    [ "$step" = devices ] && break
done
[ ${#failed[@]} -eq 0 ] && exit 0
echo "failed: ${failed[*]}" >&2
exit 1
