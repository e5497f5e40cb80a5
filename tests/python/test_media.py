"""Audio and images as arguments."""

import tempfile
import unittest
import wave
from pathlib import Path
from unittest import mock

import numpy as np

import tsi

MEDIA = Path(__file__).parents[1] / "media"
SAMPLES = MEDIA / "samples"
MATCH = """
import torch

class Match(torch.nn.Module):
    def __init__(self, voices):
        super().__init__()
        self.voice = voices[0]

    def forward(self, x: torch.Tensor) -> int:
        return x.size(-1) - self.voice.size(-1)
"""


class Media(unittest.TestCase):
    def setUp(self):
        self.model = tsi.load(MEDIA / "programs.ts")

    def test_a_path_is_decoded(self):
        for name in ("baseline.jpg", "stereo.flac"):
            got, expected = self.model.run(x=SAMPLES / name), np.load(SAMPLES / f"{name}.npy")
            np.testing.assert_array_equal(got, expected)
            self.assertEqual(got.dtype, expected.dtype)

    def test_audio_is_resampled_and_mixed(self):
        got = self.model.run(x=tsi.Audio(SAMPLES / "stereo.flac", sample_rate=6000, mono=True))
        np.testing.assert_allclose(got, np.load(SAMPLES / "resampled.npy"), atol=1e-5)
        for audio, message in (
            (tsi.Audio(SAMPLES / "grey.jpg", 8000), "is not audio"),
            (tsi.Audio(SAMPLES / "stereo.flac", 2**32 + 8000), "sample rate"),
        ):
            with self.assertRaisesRegex(tsi.Error, message):
                self.model.run(x=audio)


class SampleRates(unittest.TestCase):
    """The package has no check of its own, so these are tests of the C library's."""

    def setUp(self):
        self.frames = tsi.load(MEDIA / "programs.ts")["frames"]
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.slow, self.fast = SAMPLES / "stereo.flac", self.folder / "fast.wav"
        with wave.open(str(self.fast), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(bytes(200))

    def refuses(self, call):
        message = r"fast.wav \(for '\w+'\) is sampled at 16000 Hz, but .*stereo.flac \(for '\w+'\) at 8000 Hz; "
        with self.assertRaisesRegex(tsi.Error, message + "give .* tsi_read_audio, or of tsi.Audio") as caught:
            call()
        self.assertEqual(caught.exception.kind, "refused")

    def test_own_rates_must_agree(self):
        frames, slow, fast = self.frames, self.slow, self.fast
        self.refuses(lambda: frames.run(x=slow, other=[fast]))
        self.refuses(lambda: frames.run(x=slow, other=[tsi.Audio(fast, mono=True)]))
        self.refuses(lambda: frames.stateful().run(x=slow, other=[fast]))
        self.refuses(lambda: frames.batch([{"x": slow}, None, {"x": fast}]))
        self.refuses(lambda: frames.bind(other=[slow]).batch([{"x": fast}]))
        self.assertEqual(frames.batch([{"x": slow}], other=[slow]), [1200])
        self.assertEqual(frames.run(x=fast), 100)

    def test_they_must_agree_across_the_parts_of_a_batch(self):
        examples = [{"x": x} for x in (np.zeros(1), self.slow, np.zeros(1), self.fast)]
        with mock.patch("tsi._model._PART_EXAMPLES", 1):
            self.refuses(lambda: self.frames.batch(examples))
            self.assertEqual(self.frames.batch(examples[:3]), [1, 1200, 1])

    def test_they_must_agree_with_those_that_a_model_was_loaded_with(self):
        source = self.folder / "match.py"
        source.write_text(MATCH)
        self.refuses(lambda: tsi.load(source, config={"voices": [self.slow, self.fast]}))
        model = tsi.load(source, config={"voices": [self.slow]})
        self.refuses(lambda: model.run(x=self.fast))
        self.assertEqual(model.run(x=self.slow), 0)

    def test_a_stated_rate_may_be_any(self):
        self.assertEqual(self.frames.batch({"x": tsi.Audio(path, 8000)} for path in (self.slow, self.fast)), [1200, 50])
        self.assertEqual(self.frames.run(x=tsi.Audio(self.fast, 16000), other=[self.slow]), 100)
        self.assertEqual(self.frames.run(x=tsi.Audio(self.fast, 8000), other=[tsi.Audio(self.slow, 4000)]), 50)
