"""PyTorch and CuPy through DLPack. Each class is skipped without its package, and most need a real GPU."""

import importlib
import itertools
import os
import signal
import threading
import unittest

import numpy as np
from numpy.testing import assert_array_equal

import vplang
from tests.python.harness import picture

FILTER = vplang.compile("a > main(k = 0.7) > {a, n} { p@a { n += p.R > 99; p = k * p + 0.3 * <1,-1>p; } }")


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


torch, cupy = optional("torch"), optional("cupy")
HAS_GPU = torch and torch.cuda.is_available()


class OnlyDlpack(unittest.TestCase):
    def test_any_tensor_on_the_host(self):
        class Tensor:
            def __dlpack__(self, **options):
                return image.__dlpack__(**options)

            def __dlpack_device__(self):
                return image.__dlpack_device__()

        image = picture(9, 70, 3)[::2]
        assert_array_equal(FILTER(Tensor())[0], FILTER(image)[0])
        image = np.array([[-1, 2]], np.float32)
        assert_array_equal(vplang.compile("(float image)a > main > a { }")(Tensor()), image)
        assert_array_equal(vplang.compile("(list)a > main > a { }")([Tensor()])[0], image)
        image = np.array([0.1])
        assert_array_equal(vplang.compile("(double array)a > main > a { }")(Tensor()), image)


class Package:
    """The same bytes as NumPy's arrays give, in the package's own kind of tensor."""

    def check(self, result, wanted, like):
        self.assertEqual((type(result), result.device), (type(like), like.device))
        self.assertEqual(self.back(result).dtype, wanted.dtype)
        assert_array_equal(self.back(result), wanted)

    def test_forms_and_strides(self):
        for dtype, channels in itertools.product(["uint8", "uint16", "float32"], [(), (3,), (4,)]):
            with self.subTest(dtype=dtype, channels=channels):
                image = picture(150, 333, *channels, dtype=dtype)
                tensor = self.send(image)
                for cut in lambda a: a, lambda a: a[5:140:2, 7:300:3].swapaxes(0, 1):
                    (result, count), (wanted, wanted_count) = FILTER(cut(tensor)), FILTER(cut(image))
                    self.check(result, wanted, tensor)
                    self.assertEqual(count, wanted_count)
                assert_array_equal(self.back(tensor), image)

    def test_typed_arrays_float_images_and_lists(self):
        f = vplang.compile("""{(int64 array)a, (float image)b, (list)l} > main > {a, (uint8 array)c, b, l} {
            a += 1; c = a; p@b { p *= 2; } l[1] = l[0] - 300;
        }""")
        values = np.array([2**40, 7]), np.array([[-1, 2]], np.float32), picture(5, 70, 3, dtype="float32")
        a, b, element = map(self.send, values)
        got, wanted = f(a, b, [element]), f(*values[:2], [values[2]])
        for each, expected in zip((*got[:3], *got[3]), (*wanted[:3], *wanted[3]), strict=True):
            self.check(each, expected, a)

    def test_yuv(self):
        planes = [picture(*shape, dtype="uint16") >> 6 for shape in ((9, 70), (5, 35), (5, 35))]
        sent = vplang.Yuv(*map(self.send, planes), depth=10)
        got, wanted = vplang.std.Blur(sent), vplang.std.Blur(vplang.Yuv(*planes, depth=10))
        for name in "yuv":
            self.check(getattr(got, name), getattr(wanted, name), sent.y)

    def test_arrays_streams_and_the_library(self):
        clip = picture(4, 90, 120, 3)
        tensor = self.send(clip)
        for got, wanted in zip(
            vplang.std.Denoise.stream(tensor), vplang.std.Denoise.stream(clip), strict=True
        ):
            self.check(got, wanted, tensor)
        self.check(vplang.std.Histogram(tensor[0]), vplang.std.Histogram(clip[0]), tensor)
        self.check(vplang.std.Blend(clip[0], tensor[1]), vplang.std.Blend(clip[0], clip[1]), tensor)
        twice = vplang.compile("(array)a > main > a { c@a { c *= 2; } }")
        self.check(
            twice(self.send(np.arange(24).reshape(2, 3, 4))),
            2 * np.arange(24, dtype="i4").reshape(2, 3, 4),
            tensor,
        )
        self.assertRaisesRegex(ValueError, "32 bits", twice, self.send(np.array([1, 2**40])))
        self.assertRaisesRegex(TypeError, "not float16", FILTER, self.send(np.zeros((4, 4), np.float16)))


@unittest.skipUnless(torch, "needs PyTorch")
class TorchOnTheHost(Package, unittest.TestCase):
    def send(self, array):
        return torch.from_numpy(array.copy())

    def back(self, tensor):
        return tensor.cpu().numpy()


@unittest.skipUnless(HAS_GPU, "needs PyTorch and a GPU")
class TorchOnTheGpu(TorchOnTheHost):
    def send(self, array):
        return torch.from_numpy(array).cuda()

    def test_waits_for_the_current_stream(self):
        image = torch.zeros((512, 512, 3), dtype=torch.uint8, device="cuda")
        vplang.std.Invert(image)
        for level, stream in enumerate([torch.cuda.Stream(), torch.cuda.default_stream()] * 2, 1):
            with torch.cuda.stream(stream):
                torch.cuda._sleep(200_000_000)
                image.fill_(level)
                self.assertEqual(vplang.std.Invert(image).unique().tolist(), [255 - level])

    def test_no_pixel_crosses_the_bus(self):
        image = torch.zeros((1080, 1920, 3), dtype=torch.uint8, device="cuda")
        vplang.std.Sobel(image)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            vplang.std.Sobel(image)
        names = [event.name for event in profile.events()]
        self.assertIn("vp_cells_give", names)
        self.assertEqual([name for name in names if "HtoD" in name or "DtoH" in name], [])

    def test_ctrl_c_stops_a_kernel(self):
        endless = vplang.compile("a > main > a { p@a { n = 1; while (p.R) n = n * 3 + 1; p = n; } }")
        image = torch.zeros((8, 8), dtype=torch.uint8, device="cuda")
        endless(image)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, endless, image + 1)
        self.assertEqual(endless(image).unique().tolist(), [1])


@unittest.skipUnless(cupy and HAS_GPU, "needs CuPy, PyTorch and a GPU")
class Cupy(Package, unittest.TestCase):
    def send(self, array):
        return cupy.asarray(array)

    def back(self, tensor):
        return tensor.get()

    def test_waits_for_the_current_stream(self):
        late = cupy.ElementwiseKernel(
            "uint8 level",
            "uint8 out",
            "for (long long t = clock64(); clock64() - t < 200000000;); out = level",
        )
        image = cupy.zeros((16, 16, 3), cupy.uint8)
        vplang.std.Invert(image)
        for level in 1, 2:
            with cupy.cuda.Stream(non_blocking=True):
                late(cupy.uint8(level), image)
                self.assertEqual(set(vplang.std.Invert(image).get().flat), {255 - level})

    def test_negative_strides(self):
        image = picture(20, 70, 3)
        assert_array_equal(FILTER(self.send(image)[::-1, :, ::-1])[0].get(), FILTER(image[::-1, :, ::-1])[0])
