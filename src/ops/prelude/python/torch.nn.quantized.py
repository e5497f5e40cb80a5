from torch.ao.nn.quantized import FloatFunctional  # noqa: F401
