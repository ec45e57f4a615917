"""A quick run of every family of random programs on each back end. compare.py runs more."""

import os
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from tests.cli.harness import TEST_DEVICE, VPI
from tests.random.compare import Comparison
from tests.random.times import parts_differ


class RandomPrograms(unittest.TestCase):
    maxDiff = None

    def agree(self, vpi, seeds, *against, family=None):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.assertEqual(
                [
                    fault
                    for fault in pool.map(Comparison(vpi, list(against), family=family).check, seeds)
                    if fault
                ],
                [],
            )

    def test_libtcc(self):
        self.agree(VPI, range(120), "--jit tcc --device cpu --threads 3")

    def test_small_rings(self):
        with mock.patch.dict(os.environ, VPI_FUSE_ROWS="1"):
            self.agree(VPI, range(301, 381, 2), "--jit tcc --device cpu --threads 3")

    def test_values(self):
        self.agree(VPI, range(404, 804, 10), "--jit tcc --device cpu --threads 3")

    def test_videos(self):
        self.agree(VPI, range(806, 1206, 10), "--jit tcc --device cpu --threads 3")

    def test_times(self):
        self.agree(VPI, range(1208, 1608, 10), "--jit tcc --device cpu --threads 5")

    def test_parts_of_a_timeline(self):
        for seed in range(12):
            with self.subTest(seed), tempfile.TemporaryDirectory() as name:
                self.assertIsNone(parts_differ(VPI, seed, Path(name)))

    def test_system_compiler(self):
        self.agree(VPI, range(120, 140), "--jit cc --device cpu")

    def test_device(self):
        self.agree(TEST_DEVICE, range(200, 236), "--jit tcc --device gpu", "--jit tcc --split 40")

    def test_conversions_in_kernels(self):
        with mock.patch.dict(os.environ, VPI_GPU_SCHEDULE="0"):
            self.agree(TEST_DEVICE, range(12), "--jit tcc --device gpu", family="clips")
