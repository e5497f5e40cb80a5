"""The built-in classes that have these protocols, for isinstance."""

import builtins

Sequence = (builtins._Sequence, str, range)
Mapping = MutableMapping = dict
Iterable = Sized = (Sequence, dict, set, builtins._View, builtins._Tensor)
