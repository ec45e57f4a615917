"""The Python package: frames with history."""

import itertools
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

import vplang
from tests.python.harness import dots

DELAY = vplang.compile("a > main(add = 0, back = 1) > {a, t} { t = TIME; p@a { p = <0,0,-back>p + add; } }")


class Streams(unittest.TestCase):
    def test_history_and_time(self):
        for back, wanted in (1, [1, 1, 2, 3]), (2, [1, 1, 1, 2]):
            got = [(frame[0, 0], time) for frame, time in DELAY.stream(dots([1, 2, 3, 4]), back=back, fps=2)]
            self.assertEqual(got, list(zip(wanted, [0, 0.5, 1, 1.5], strict=True)))

    def test_any_iterable(self):
        clip = np.random.default_rng(1).integers(0, 256, (4, 6, 7, 3), np.uint8)
        wanted = np.abs(np.diff(clip.astype(int), axis=0, prepend=clip[:1]))

        def one_buffer():
            reused = np.empty_like(clip[0])
            for frame in clip:
                reused[:] = frame
                yield reused

        for frames in clip, list(clip), one_buffer():
            assert_array_equal(list(vplang.std.Difference.stream(frames)), wanted)
        self.assertEqual(list(DELAY.stream([])), [])

    def test_each_frame_comes_back_in_its_own_form(self):
        red = np.array([[[1, 0, 0]]], np.float32)
        frames = [np.full((2, 3), 7, np.uint16), red, red[..., 0]]
        for got, frame in zip(vplang.compile("a > main > a { }").stream(frames), frames, strict=True):
            assert_array_equal(got, frame, strict=True)

    def test_a_second_thread_is_refused_and_the_first_loses_nothing(self):
        def frames():
            yield from dots([1])
            with ThreadPoolExecutor() as pool:
                self.assertRaisesRegex(RuntimeError, "one thread", pool.submit(next, stream).result)
            yield from dots([2, 3])

        stream = DELAY.stream(frames())
        self.assertEqual([frame[0, 0] for frame, _ in stream], [1, 1, 2])

    def test_takes_no_frame_early_and_streams_are_apart(self):
        counts = itertools.count(), itertools.count(100)
        streams = [DELAY.stream(dots(count)) for count in counts]
        got = [next(stream)[0][0, 0] for _ in range(3) for stream in streams]
        self.assertEqual(got, [0, 100, 0, 100, 1, 101])
        self.assertEqual([next(count) for count in counts], [3, 103])

    def test_a_parameter_changes_and_the_history_stays(self):
        stream = DELAY.stream(dots([1, 2, 3, 4]))
        next(stream), next(stream)
        stream.set(add=10)
        self.assertRaisesRegex(ValueError, "'back' cannot change.*constant", stream.set, back=2)
        self.assertEqual([frame[0, 0] for frame, _ in stream], [12, 13])

    def test_further_inputs_are_frames_or_stills(self):
        add = vplang.compile(
            "{a, b, c, (array)k} > main > n { n = a[0, 0].R + b[0, 0].R + c[0, 0].R + k[0]; }"
        )
        still = np.full((1, 1), 100, np.uint8)
        self.assertEqual(list(add.stream(dots([1, 2, 3]), dots([10, 20]), still, [1000])), [1111, 1122, 1123])

    def test_functions_over_whole_streams(self):
        total = vplang.compile("(stream)s > main > {s, n} { f@s { n += f[0, 0].R; p@f { p = n; } } }")
        stream = total.stream(dots([1, 2, 3]))
        self.assertEqual(([frame[0, 0] for frame in stream], stream.result), ([1, 3, 6], 6))
        self.assertEqual(
            list(vplang.compile("(stream)s > main > n { f@s { n += 1; } }").stream(dots([0] * 5))), [5]
        )
        made = vplang.compile("main > s { (stream)s[2, 1, 3, 25]; f@s { p@f { p = FRAME; } } }")
        self.assertEqual([frame.tolist() for frame in made.stream()], [[[[k] * 3] * 2] for k in range(3)])
        self.assertRaisesRegex(TypeError, r"\.stream", made)

    def test_errors_end_it(self):
        def breaks():
            yield from dots([1])
            raise KeyError("mine")

        self.assertRaisesRegex(
            TypeError, "iterable of frames, not one image", DELAY.stream, np.zeros((4, 4, 3), np.uint8)
        )
        self.assertRaisesRegex(TypeError, "iterable of frames, not str", DELAY.stream, "clip.mp4")
        fails = vplang.compile('a > main > a { if (FRAME) fail("late"); }')
        for function, frames, kind, message in (
            (DELAY, breaks(), KeyError, "mine"),
            (DELAY, [*dots([1]), None], TypeError, "takes an image"),
            (DELAY, [*dots([1]), np.zeros((2, 5), np.float32)], ValueError, "like the first: 8-bit"),
            (fails, dots([1, 2, 3]), vplang.Error, "1:27: error: late"),
        ):
            with self.subTest(message):
                stream = function.stream(frames)
                next(stream)
                self.assertRaisesRegex(kind, message, next, stream)
                self.assertEqual(list(stream), [])

    def test_a_dropped_stream_leaves_no_thread(self):
        next(DELAY.stream(dots(itertools.repeat(1))))
        before = len(os.listdir("/proc/self/task"))
        for _ in range(50):
            next(DELAY.stream(dots(itertools.repeat(1))))
        self.assertLess(len(os.listdir("/proc/self/task")), before + 10)
