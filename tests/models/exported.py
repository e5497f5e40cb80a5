"""Exports small random models of `transformers` with dynamic sizes, and traces them. Under `tsi batch --strict` each
export must match PyTorch, and is timed beside its trace. It needs torch, transformers and NumPy."""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
import transformers as hf

DYNAMIC = torch.export.Dim.DYNAMIC
LAYERS = 4
SIZES = {"vocab_size": 500, "hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 4}
SIZES |= {"num_hidden_layers": LAYERS}
EXAMPLES, COMPARED, ROUNDS = 64, 8, 5
TOLERANCE = 1e-4


class Encoder(torch.nn.Module):
    def __init__(self, model, keyword=None):
        super().__init__()
        self.model, self.keyword = model, keyword

    def forward(self, x, y=None):
        return (self.model(x, **({self.keyword: y} if self.keyword else {})).last_hidden_state,)


class LlamaStep(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.model = hf.LlamaForCausalLM(hf.LlamaConfig(num_key_value_heads=2, **SIZES))

    def forward(self, x, y, z):
        cache = hf.DynamicCache()
        for layer in range(LAYERS):
            cache.update(y[layer], z[layer], layer)
        logits = self.model(x, past_key_values=cache, use_cache=True).logits
        keys, values = zip(*[(layer.keys, layer.values) for layer in cache.layers], strict=True)
        return logits, torch.stack(keys), torch.stack(values)


def tokens(length):
    return torch.randint(SIZES["vocab_size"], (1, length))


def models():
    """(name, module, the inputs for a length, their dynamic dimensions). ViT and Whisper have only the batch's."""
    bert = Encoder(hf.BertModel(hf.BertConfig(**SIZES)), "attention_mask")
    yield "BERT", bert, lambda n: (tokens(n), torch.ones_like(tokens(n))), (1, 1)
    config = hf.T5Config(vocab_size=500, d_model=128, d_kv=32, d_ff=256, num_layers=2, num_heads=4, use_cache=False)
    yield "T5", Encoder(hf.T5Model(config), "decoder_input_ids"), lambda n: (tokens(n), tokens(n // 2 + 2)), (1, 1)
    vit = Encoder(hf.ViTModel(hf.ViTConfig(image_size=32, patch_size=8, **SIZES)))
    yield "ViT", vit, lambda n: (torch.randn(2 + n % 3, 3, 32, 32),), (0,)
    config = hf.Wav2Vec2Config(conv_dim=(32,) * 7, num_conv_pos_embeddings=16, **SIZES)
    yield "wav2vec2", Encoder(hf.Wav2Vec2Model(config)), lambda n: (torch.randn(1, 330 * n + 900),), (1,)
    heads = {"encoder_attention_heads": 4, "decoder_attention_heads": 4}
    config = hf.WhisperConfig(d_model=128, encoder_ffn_dim=256, max_source_positions=30, num_mel_bins=20, **heads)
    whisper = Encoder(hf.WhisperModel(config).encoder)
    yield "Whisper's encoder", whisper, lambda n: (torch.randn(2 + n % 3, 20, 60),), (0,)
    yield "a step of Llama", LlamaStep(), lambda n: (tokens(1), *torch.randn(2, LAYERS, 1, 2, n, 32)), (None, 3, 3)


def write_examples(folder, examples):
    with open(folder / "examples.jsonl", "w") as lines:
        for index, example in enumerate(examples):
            files = {name: f"{index}{name}.npy" for name in "xyz"[: len(example)]}
            for file, tensor in zip(files.values(), example, strict=True):
                np.save(folder / file, tensor.numpy())
            print(json.dumps(files), file=lines)


def run(tsi, folder, file):
    options = ["--examples", "examples.jsonl", "--strict", "--threads", "1", "--repeat", "5", "--stats", "stats.json"]
    done = subprocess.run([tsi, "batch", file, *options], cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    stats = json.loads((folder / "stats.json").read_text())
    return done.stdout.splitlines(), min(stats["compute_seconds"]), stats["kernel_calls"]


def largest_error(module, examples, lines):
    errors = []
    for example, line in zip(examples[:COMPARED], lines, strict=False):
        for wanted, got in zip(module(*example), json.loads(line)["result"], strict=True):
            assert list(wanted.shape) == got["shape"]
            errors.append(float((torch.tensor(got["data"]) - wanted).abs().max() / wanted.abs().max()))
    return max(errors)


@torch.no_grad()
def check(tsi, folder, name, module, draw, dimensions):
    shapes = [None if dimension is None else {dimension: DYNAMIC} for dimension in dimensions]
    first = tuple(x.clone() for x in draw(9))
    torch.export.save(torch.export.export(module, first, dynamic_shapes=shapes), folder / "model.pt2")
    torch.jit.trace(module, first, check_trace=False).save(folder / "model.pt")
    examples = [draw(8 + 7 * i % 40) for i in range(EXAMPLES)]
    write_examples(folder, examples)
    # In turn, so that other work on the machine disturbs both alike.
    rounds = [[run(tsi, folder, file) for file in ("model.pt2", "model.pt")] for _ in range(ROUNDS)]
    exported, traced = (min(runs, key=lambda outcome: outcome[1]) for runs in zip(*rounds, strict=True))
    error = largest_error(module, examples, exported[0])
    times = f"{1000 * exported[1]:.1f} | {1000 * traced[1]:.1f}"
    print(f"| {name} | {error:.0e} | {times} | {exported[2]} | {traced[2]} |", flush=True)
    return error < TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", default="build/tsi", type=Path)
    tsi = parser.parse_args().tsi.resolve()
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    print("| Model | Error | Export, ms | Trace, ms | Export, launches | Trace, launches |")
    with tempfile.TemporaryDirectory() as folder:
        matches = [check(tsi, Path(folder), name, module.eval(), *rest) for name, module, *rest in models()]
    return not all(matches)


if __name__ == "__main__":
    sys.exit(main())
