/* native_classes.h: what an archive's pickles may hold without any code for it, because PyTorch has it in C++.
 * Each is a class of the prelude instead, whose __setstate__ checks the saved state. */
#pragma once

/* The prelude's name for "__torch__.torch.classes.xnnpack.LinearOpContext" and the like, or NULL if tsi lacks it.
 * The class of a quantised tensor is its scheme, as "torch.per_tensor_affine", and that of a sparse one is the
 * function that rebuilds it. */
const char *native_class_find(const char *name);
