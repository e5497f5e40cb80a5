"""Writes the first inputs of the fuzz targets for archives and tensors. It needs NumPy and safetensors."""

import json
import zipfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

HERE = Path(__file__).parent

for name in ("stream", "parts", "version_3"):
    with zipfile.ZipFile(HERE.parent / f"archives/{name}.pt") as archive:
        entries = [f"\n@@ {entry}\n".encode() + archive.read(entry) for entry in archive.namelist()]
    (HERE / f"corpus/archive/{name}.entries").write_bytes(b"".join(entries))


def essentials(described):
    """Without what tsi does not read, since the fuzzer takes only short inputs."""
    unread = {"from_node", "nn_module_stack", "torch_fn", "source_fn_stack", "device", "sym_bool_values"}
    return {key: value for key, value in described.items() if key not in unread}


for name in ("control", "nested"):
    with zipfile.ZipFile(HERE.parent / f"conformance/exported/{name}.pt2") as archive:
        contents = {entry: archive.read(entry) for entry in archive.namelist() if "sample_inputs" not in entry}
    for entry in (entry for entry in contents if entry.endswith(".json")):
        contents[entry] = json.dumps(json.loads(contents[entry], object_hook=essentials), separators=",:").encode()
    entries = [f"\n@@ {entry}\n".encode() + data for entry, data in contents.items()]
    (HERE / f"corpus/archive/{name}.entries").write_bytes(b"".join(entries))

folder = HERE / "corpus/tensors"
grid = np.arange(6, dtype=np.float32).reshape(2, 3)
named = {"grid": grid, "flags": grid > 2, "none": np.zeros((0, 2), np.int64), "one": np.array(1, np.float16)}
save_file(named, folder / "named.safetensors", metadata={"format": "np"})
np.savez(folder / "stored.npz", **named)
np.savez_compressed(folder / "compressed.npz", grid=grid)
np.save(folder / "fortran.npy", np.asfortranarray(grid))
np.save(folder / "big_endian.npy", grid.astype(">i2"))
