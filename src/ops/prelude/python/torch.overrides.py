def has_torch_function(*values):
    return False


has_torch_function_unary = has_torch_function_variadic = has_torch_function
