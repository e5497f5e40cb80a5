#!/usr/bin/env python3
"""Audio and images as arguments. `samples` has what reference libraries read, from record.py; the rest is made here."""

import argparse
import json
import math
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import formats
from formats import exif, png, png_chunk, read_npy, wav

HERE = Path(__file__).resolve().parent
SAMPLES = HERE / "samples"


def sample(name):
    return (SAMPLES / name).read_bytes()


def planes(rows):
    return [3, len(rows), len(rows[0])], [pixel[colour] for colour in range(3) for row in rows for pixel in row]


def upright(rows, orientation):
    if orientation >= 5:
        rows = [list(column) for column in zip(*rows, strict=True)]
    if orientation in (2, 3, 6, 7):
        rows = [row[::-1] for row in rows]
    return rows[::-1] if orientation in (3, 4, 7, 8) else rows


def tone(hertz, rate, count):
    return [math.sin(2 * math.pi * hertz * i / rate) / 2 for i in range(count)]


class Case(unittest.TestCase):
    tsi = Path()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = random.Random(1)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)

    def command(self, verb, *words, model=HERE / "programs.ts", lines=None):
        command = [self.tsi, verb, model, *words]
        return subprocess.run(command, cwd=self.folder, input=lines, capture_output=True, text=True, errors="replace")

    def read(self, content, *options):
        self.write("file", content)
        done = self.command("run", "x=./file", "--out", "out.npy", *options)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return read_npy(self.folder / "out.npy")

    def refuses(self, content, message, *options):
        self.write("file", content)
        done = self.command("run", "x=./file", *options)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        self.assertIn(message, done.stderr)

    def assert_close(self, got, expected, tolerance):
        self.assertEqual(got[0], expected[0])
        self.assertLessEqual(max(abs(a - b) for a, b in zip(got[1], expected[1], strict=True)), tolerance)


class Images(Case):
    def picture(self, samples=3, depth=8, height=11, width=70):
        def pixel():
            return tuple(self.random.getrandbits(depth) for _ in range(samples))

        return [[pixel() for _ in range(width)] for _ in range(height)]

    def test_jpeg_has_the_bytes_of_torchvision(self):
        for name in ("baseline.jpg", "progressive.jpg", "grey.jpg", "cmyk.jpg"):
            self.assertEqual(self.read(sample(name)), read_npy(SAMPLES / f"{name}.npy"), name)

    def test_png_of_every_kind_is_rgb(self):
        kinds = {formats.GREY: 1, formats.GREY_ALPHA: 2, formats.RGB: 3, formats.RGB_ALPHA: 4}
        for colour, samples in kinds.items():
            for depth in (1, 2, 4, 8, 16) if samples == 1 else (8, 16):
                rows, scale = self.picture(samples, depth), 255 // (2**depth - 1) or 1
                rgb = [[pixel[:3] if samples > 2 else (pixel[0] * scale,) * 3 for pixel in row] for row in rows]
                for interlaced in (False, True):
                    self.assertEqual(self.read(png(rows, colour, depth, interlaced)), planes(rgb))

    def test_palette_ignores_transparency_and_gamma(self):
        rows, (palette,) = self.picture(1, 4), self.picture(height=1, width=16)
        chunks = png_chunk(b"gAMA", (100000).to_bytes(4, "big"))
        chunks += png_chunk(b"PLTE", b"".join(map(bytes, palette))) + png_chunk(b"tRNS", b"\0\x80")
        expected = planes([[palette[index] for (index,) in row] for row in rows])
        self.assertEqual(self.read(png(rows, formats.PALETTE, 4, before=chunks)), expected)

    def test_exif_turns_png(self):
        rows = self.picture()
        for orientation in range(1, 9):
            place = {"before" if orientation % 3 else "after": png_chunk(b"eXIf", exif(orientation))}
            self.assertEqual(self.read(png(rows, **place)), planes(upright(rows, orientation)), orientation)

    def test_exif_turns_jpeg(self):
        (_, height, width), flat = read_npy(SAMPLES / "baseline.jpg.npy")
        rows = [[flat[y * width + x :: height * width] for x in range(width)] for y in range(height)]
        for orientation in range(10):
            tag = b"Exif\0\0" + exif(orientation, "<>"[orientation % 2])
            jpeg = formats.with_segment(formats.with_segment(sample("baseline.jpg"), 0xE1, tag), 0xE1, b"XMP first")
            self.assertEqual(self.read(jpeg), planes(upright(rows, orientation % 9)), orientation)
        cut_tag = formats.with_segment(sample("baseline.jpg"), 0xE1, b"Exif\0\0" + exif(6)[:25])
        self.assertEqual(self.read(cut_tag + b"a video, as phones append"), planes(rows))

    def test_damage_is_named(self):
        whole = png(self.picture())
        self.refuses(whole[:-100], "cut short")
        self.refuses(whole[:100] + bytes(4) + whole[104:], "PNG file cannot be decoded")
        self.refuses(sample("baseline.jpg")[:-50], "cut short")
        self.refuses(sample("progressive.jpg")[:-50], "cut short")
        self.refuses(sample("baseline.jpg")[:-50] + b"\xff\xd9", "premature end")
        self.refuses(b"", "the file is empty")
        self.refuses(b"RIFF\0\0\0\0WEBPVP8 ", "but a WebP image")
        self.refuses(b"\0\0\0\x18ftypheic\0\0\0\0", "but a HEIC image")

    def test_limits(self):
        self.refuses(png([[(0, 0, 0)]], size=(2**31 - 1, 2**31 - 1)), "over the limit of 268435456 pixels")
        jpeg = sample("progressive.jpg")
        size = jpeg.index(b"\xff\xc2") + 5
        self.refuses(jpeg[:size] + b"\x40\x01\x40\x00" + jpeg[size + 4 :], "16384 by 16385 is over the limit")
        first = jpeg.index(b"\xff\xda")
        scan = jpeg[first : jpeg.index(b"\xff\xc4", first)]
        self.refuses(jpeg[:first] + scan * 500 + jpeg[first:], "over the limit of 500 scans")


class Audio(Case):
    def test_compressed_formats_read_as_the_references_do(self):
        for name in ("stereo.flac", "flac.oga", "stereo.ogg", "mono.opus", "stereo.mp3", "untagged.mp3", "mp3.wav"):
            tolerance = 0 if "flac" in name else 1e-4
            self.assert_close(self.read(sample(name)), read_npy(SAMPLES / f"{name}.npy"), tolerance)

    def test_tags_change_nothing(self):
        for name in ("stereo.flac", "stereo.mp3", "untagged.mp3"):
            tagged = formats.id3_tag(70000) + sample(name) + b"TAG" + bytes(125)
            self.assertEqual(self.read(tagged), self.read(sample(name)), name)

    def test_wav_is_scaled_to_one(self):
        for bits in (16, 24, 32):
            top = 2 ** (bits - 1)
            self.assertEqual(
                self.read(wav([(-top, top // 2), (0, -top // 4)], bits=bits)), ([2, 2], [-1, 0, 0.5, -0.25])
            )
        self.assertEqual(self.read(wav([(0,), (192,)], bits=8)), ([1, 2], [-1, 0.5]))
        self.assertEqual(self.read(wav([(1.5,), (-3,)], bits=32, is_float=True)), ([1, 2], [1.5, -3]))

    def test_wav_from_a_pipe_has_no_length(self):
        for stated in (0x7FFFF000, 0xFFFFFFFF):
            self.assertEqual(self.read(wav([(16384,)] * 4, stated_bytes=stated)), ([1, 4], [0.5] * 4))

    def test_mono_is_the_mean(self):
        self.assertEqual(self.read(wav([(8192, 16384, 0), (0, 0, -24576)]), "--mono"), ([1, 2], [0.25, -0.25]))

    def test_resampling_is_that_of_soxr(self):
        got = self.read(sample("stereo.flac"), "--mono", "--sample-rate", "6000")
        self.assert_close(got, read_npy(SAMPLES / "resampled.npy"), 1e-5)
        self.assertEqual(self.read(sample("stereo.flac"), "--sample-rate", "8000"), self.read(sample("stereo.flac")))

    def test_resampling_keeps_a_tone_and_drops_what_would_alias(self):
        frames = list(zip(tone(440, 44100, 44101), tone(15000, 44100, 44101), strict=True))
        shape, got = self.read(wav(frames, 44100, 32, True), "--sample-rate", "16000")
        self.assertEqual(shape, [2, 16001])
        self.assert_close((0, got[500:15500]), (0, tone(440, 16000, 15500)[500:]), 1e-4)
        self.assertLess(max(map(abs, got[16501:-500])), 1e-4)
        self.assertEqual(self.read(wav([(1,)], 44100), "--sample-rate", "16000")[0], [1, 1])

    def test_damage_is_named(self):
        self.refuses(wav([(1,)] * 500)[:-200], "cut short")
        self.refuses(wav([]), "no samples")
        for name in ("stereo.flac", "stereo.ogg", "mono.opus"):
            self.refuses(sample(name)[:-200], "cut short")
        mp3 = sample("stereo.mp3")
        packet_count = mp3.index(b"Info") + 8
        self.refuses(mp3[:packet_count] + (20).to_bytes(4, "big") + mp3[packet_count + 4 :], "cut short")
        flac = sample("stereo.flac")
        self.refuses(flac[:900] + bytes(8) + flac[908:], "damaged")
        self.refuses(sample("stereo.ogg")[:-20] + bytes(20), "damaged, in the page at byte")
        self.refuses(sample("stereo.ogg") * 2, "a chain of several streams")
        self.refuses(sample("stereo.mp3") + sample("untagged.mp3"), "changes its rate or its channels")
        self.refuses(b"\0\0\0\x20ftypM4A \0\0\0\0", "M4A")

    def test_limits(self):
        flac = sample("stereo.flac")
        self.refuses(flac[:21] + bytes([flac[21] | 1]) + flac[22:], "over the limit of 4294967296 samples")
        self.refuses(wav([(1,)], rate=2), "over the limit of 1024 to 1", "--sample-rate", "16000")
        self.refuses(wav([(1,)]), "--sample-rate: expected a whole number", "--sample-rate", "16k")


class Jobs(Case):
    def setUp(self):
        super().setUp()
        self.write("clips/a.wav", wav([(1,)] * 80, 8000))
        self.write("clips/b.wav", wav([(1, 2)] * 441, 44100))

    def test_rates_must_agree_unless_one_is_stated(self):
        for words in (
            ["batch", "--examples", "clips"],
            ["run", "x=clips/a.wav", 'other=["clips/b.wav"]'],
            ["serve", "x=clips/a.wav", 'other=["clips/b.wav"]', "--port", "0"],
            ["batch", 'other=["clips/a.wav"]', "--examples", "-"],
        ):
            done = self.command(*words, "--entry", "frames", lines="clips/b.wav\n")
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn("clips/b.wav is sampled at 44100 Hz, but clips/a.wav at 8000 Hz", done.stderr)
        done = self.command("batch", "--entry", "shape", "--examples", "clips", "--sample-rate", "16000", "--mono")
        self.assertEqual(done.stdout, '{"id": "a.wav", "result": [1, 160]}\n{"id": "b.wav", "result": [1, 160]}\n')

    def test_resume_refuses_other_audio_options(self):
        job = ["batch", "--entry", "shape", "--examples", "clips", "--out", "r.jsonl", "--resume", "--sample-rate"]
        self.assertEqual(self.command(*job, "16000").returncode, 0)
        self.assertIn("--sample-rate was 16000, and is now 8000", self.command(*job, "8000").stderr)
        self.assertIn("--mono was not given before", self.command(*job, "16000", "--mono").stderr)

    def test_an_open_parameter_knows_media_by_name(self):
        self.write("open.py", b"def forward(x):\n    return x.shape[1]\n")
        self.assertEqual(self.command("run", "x=clips/a.wav", model="open.py").stdout, "80\n")

    def test_standard_input_is_confined(self):
        done = self.command("batch", "--examples", "-", lines=json.dumps({"x": str(SAMPLES / "grey.jpg")}))
        self.assertIn("not under the working directory", done.stdout)

    def test_a_damaged_file_costs_one_example_on_any_thread(self):
        names = [path.name for path in sorted(SAMPLES.iterdir()) if path.suffix != ".npy"]
        for number, name in enumerate(names * 20):
            content = bytearray(sample(name))
            for _ in range(number // len(names)):
                content[self.random.randrange(len(content))] = self.random.randrange(256)
            self.write(f"mixed/{number:03}-{name}", content)
        job = ["batch", "--entry", "mean", "--examples", "mixed", "--sample-rate", "16000", "--threads"]
        one, several = self.command(*job, "1"), self.command(*job, "4")
        self.assertEqual((several.returncode, several.stderr, several.stdout), (1, "", one.stdout))
        lines = [json.loads(line) for line in one.stdout.splitlines()]
        self.assertEqual(len(lines), 20 * len(names))
        self.assertTrue(all("result" in line for line in lines[: len(names)]))

    def test_the_program_runs_without_the_codecs(self):
        self.tsi = Path(shutil.copy(self.tsi, self.folder))
        self.assertEqual(self.command("run", "x=3").stdout, "tensor(3)\n")
        self.assertIn("no libtsi-codecs.so in", self.command("run", "x=clips/a.wav").stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", type=Path, default=Path("build/tsi"))
    Case.tsi = parser.parse_args().tsi.resolve()
    result = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0)
