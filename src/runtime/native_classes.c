#include "runtime/native_classes.h"

#include <string.h>

#include "base/memory.h"

const char *native_class_find(const char *name)
{
    static const char *const classes[][2] = {
        {"torch.per_tensor_affine", "_Quantized"},
        {"torch.per_channel_affine", "_QuantizedByChannel"},
        {"torch._utils._rebuild_sparse_tensor", "_Sparse"},
        {"__torch__.torch.classes.quantized.LinearPackedParamsBase", "_PackedLinear"},
        {"__torch__.torch.classes.quantized.Conv2dPackedParamsBase", "_PackedConv"},
        {"__torch__.torch.classes.quantized.Conv3dPackedParamsBase", "_PackedConv"},
        {"__torch__.torch.classes.rnn.CellParamsBase", "_PackedCell"},
        {"__torch__.torch.classes.xnnpack.LinearOpContext", "_MobileLinear"},
        {"__torch__.torch.classes.xnnpack.Conv2dOpContext", "_MobileConv"},
        {"__torch__.torch.classes.xnnpack.TransposeConv2dOpContext", "_MobileTransposedConv"},
    };
    for (size_t i = 0; name && i < COUNT_OF(classes); i++) {
        if (strcmp(classes[i][0], name) == 0) return classes[i][1];
    }
    return NULL;
}
