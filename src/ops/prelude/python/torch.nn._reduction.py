def get_enum(reduction):
    return ["none", "mean", "sum"].index("mean" if reduction == "elementwise_mean" else reduction)


def legacy_get_string(size_average, reduce, emit_warning=True):
    if reduce is not None and not reduce:
        return "none"
    return "mean" if size_average is None or size_average else "sum"


def legacy_get_enum(size_average, reduce, emit_warning=True):
    return get_enum(legacy_get_string(size_average, reduce))
