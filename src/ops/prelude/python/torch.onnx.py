from torch.jit import is_tracing as is_in_onnx_export  # noqa: F401
