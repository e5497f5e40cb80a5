"""Classes name these, and nothing checks them."""

real = real_vector = positive = nonnegative = unit_interval = simplex = boolean = nonnegative_integer = object()
