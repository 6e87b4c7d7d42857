"""Usage: audio.py AUDIO_PROGRAM

Runs the audio example as a user does, and compares its pictures with the filters' known responses.
"""

import math
import struct
import subprocess
import sys
import tempfile
import unittest
import wave
import zlib
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
FRAME, HOP = 512, 128


def read_columns(path: Path) -> list[list[bytes]]:
    """The pixels of an RGB PNG whose rows are not filtered, by column and then from the bottom up."""
    data, packed, at = path.read_bytes(), b"", 8
    width, height = struct.unpack(">II", data[16:24])
    while at < len(data):
        length, kind = struct.unpack(">I4s", data[at : at + 8])
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    raw, pitch = zlib.decompress(packed), 3 * width + 1
    assert not any(raw[::pitch])
    starts = range((height - 1) * pitch + 1, 0, -pitch)
    return [[raw[row + 3 * x : row + 3 * x + 3] for row in starts] for x in range(width)]


def expected_colour(hertz: float, amplitude: float, rate: int) -> list[float]:
    """From the analogue sections, at the warped frequency."""
    colour = []
    for band, (corner, quality) in enumerate([(400, 0.707), (1500, 2), (5000, 0.707)]):
        s = 1j * math.tan(math.pi * hertz / rate) / math.tan(math.pi * min(corner / rate, 0.45))
        gain = abs([1, s / quality, s * s][band] / (1 + s / quality + s * s))
        colour.append(max(0, 255 + 20 * math.log10(gain * amplitude) * 255 / 80))
    return colour


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        with_cleanup = tempfile.TemporaryDirectory(prefix="audio ")
        self.addCleanup(with_cleanup.cleanup)
        self.cwd = Path(with_cleanup.name)

    def audio(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *arguments], cwd=self.cwd, capture_output=True, text=True, check=False)

    def draw(self, *arguments: str) -> list[list[bytes]]:
        result = self.audio(*arguments)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return read_columns(self.cwd / "spectrogram.png")

    def write_wav(self, name: str, samples: list[float], rate: int = 8000, width: int = 2, channels: int = 1) -> None:
        """The samples go to the last channel, and the others are silent."""
        with wave.open(str(self.cwd / name), "wb") as file:
            file.setparams((channels, width, rate, 0, "NONE", ""))
            levels = (round(x * 2 ** (8 * width - 1)) for x in samples)
            silence = bytes(width * (channels - 1))
            file.writeframes(b"".join(silence + n.to_bytes(width, "little", signed=True) for n in levels))

    def test_its_own_sweep_rises(self) -> None:
        columns = self.draw()
        self.assertEqual((len(columns), len(columns[0])), (751, FRAME // 2 + 1))
        for x in range(50, 750, 50):
            levels = [max(pixel) for pixel in columns[x]]
            peak = levels.index(max(levels))
            self.assertAlmostEqual(peak, 50 * 150 ** (x / 750) * FRAME / 16000, delta=1.5)

    def test_a_tone_has_the_colour_of_the_filters(self) -> None:
        for rate, width, channels, k in [(8000, 2, 1, 20), (44100, 3, 2, 17), (96000, 4, 5, 100)]:
            with self.subTest(rate=rate):
                tone = [0.5 * math.sin(2 * math.pi * k * i / FRAME) for i in range(5000)]
                self.write_wav("in.wav", tone, rate, width, channels)
                columns = self.draw("in.wav")
                self.assertEqual(len(columns), 5000 // HOP + 1)
                for got, wanted in zip(columns[25][k], expected_colour(k * rate / FRAME, 0.5 / channels, rate)):
                    self.assertAlmostEqual(got, wanted, delta=1)
                self.assertEqual(set(columns[25][: k - 1] + columns[25][k + 2 :]), {bytes(3)})

    def test_one_silent_sample(self) -> None:
        self.write_wav("in.wav", [0])
        self.assertEqual(self.draw("in.wav"), [[bytes(3)] * (FRAME // 2 + 1)])

    def test_failure_is_one_line_and_no_file(self) -> None:
        self.write_wav("good.wav", [0.5])
        self.write_wav("empty.wav", [])
        (self.cwd / "notes.wav").write_text("These are notes, and no sound at all.")
        for arguments, message in [
            (["absent.wav"], "cannot read absent.wav: .*No such file"),
            (["notes.wav"], "cannot read notes.wav: Format not recognised"),
            (["empty.wav"], "cannot read empty.wav: it has no samples"),
            (["good.wav", "absent/out.png"], "cannot write absent/out.png: No such file"),
        ]:
            with self.subTest(arguments=arguments):
                result = self.audio(*arguments)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertRegex(result.stderr, rf"\Aaudio: {message}.*\n\Z")
                self.assertEqual({path.suffix for path in self.cwd.iterdir()}, {".wav"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
