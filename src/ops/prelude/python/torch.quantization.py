from torch.ao.quantization import DeQuantStub, QuantStub  # noqa: F401
