# shellcheck shell=sh
# What is refused in a quantised archive. The conformance suite has what runs.
# shellcheck disable=SC2154
cp "$here"/../conformance/quantized/*.ts .
image='[[[[1.0, 0.5, 2.0, 0.0, 1.0, 0.5, 2.0], [0.0, 1.0, 0.5, 2.0, 0.0, 1.0, 0.5], [2.0, 0.0, 1.0, 0.5, 2.0, 0.0, 1.0]]]]'

# changed ARCHIVE OLD NEW: writes changed.ts, with Python's bytes NEW for OLD in each entry.
changed() {
    python3 - "$@" << 'END'
import ast, sys, zipfile
old, new = (ast.literal_eval(f"b'{text}'") for text in sys.argv[2:])
with zipfile.ZipFile(sys.argv[1]) as source, zipfile.ZipFile("changed.ts", "w") as target:
    for name in source.namelist():
        target.writestr(name, source.read(name).replace(old, new))
END
}

gives 1 '' tsi run static.ts --entry quant.forward X='[1.0]'
says 'a quantised tensor cannot be a result'
changed static.ts 'torch.dequantize(' 'torch.exp('
gives 1 '' tsi run changed.ts X="$image"
says 'the operator torch.exp is not supported for these quantised arguments'
changed static.ts 'torch.__isnot__(residual, None)' 'isinstance(residual, Tensor)'
gives 1 '' tsi run changed.ts X="$image"
says 'isinstance() is not supported for quantised tensors'

# The first convolution's options start with its number of dimensions, and its strides.
changed static_frozen.ts '\2\0\1\0\2\0\1\0' '\7\0\1\0\2\0\1\0'
refuses 'a packed convolution is described wrongly' tsi check changed.ts
changed static_frozen.ts '\2\0\1\0\2\0\1\0' '\2\0\0\0\2\0\1\0'
gives 1 '' tsi run changed.ts X="$image"
says 'stride'
changed static.ts 'QInt8Storage' 'QUInt8Storage'
refuses 'a packed weight must be qint8' tsi check changed.ts
changed static.ts 'per_channel_affine' 'per_tensor_affine'
refuses 'its value is not Tuple[Tensor, float, int]' tsi check changed.ts
changed dynamic.ts 'quantized_dynamic' 'quantized_unknown'
refuses "packed as 'quantized_unknown' are not supported" tsi check changed.ts
changed dynamic.ts 'LinearPackedParamsBase' 'EmbeddingPackedParamsBase'
refuses 'EmbeddingPackedParamsBase, a class written in C++' tsi check changed.ts
