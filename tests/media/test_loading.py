"""Large libraries are loaded only for the files that need them."""

import os
import re

from tests.media.harness import MediaTest, scene


class Loading(MediaTest):
    def loaded(self, *files):
        said = self.copy(*files, env={**os.environ, "LD_DEBUG": "files"})
        return set(re.findall(r"calling init: \S*/(lib[\w-]+)\.so", said))

    def test_png_needs_no_codecs(self):
        self.save("a1.png", scene())
        for files in ("a1.png", "b.png"), ("a%d.png", "b%d.png"), ("a*.png", "out/"):
            with self.subTest(files):
                loaded = self.loaded(*files)
                self.assertIn("libpng16", loaded)
                self.assertFalse(loaded & {"libavcodec", "libavformat"})
        self.assertIn("libavformat", self.loaded("a1.png", "out.mp4"))

    def test_a_library_that_cannot_be_loaded_is_named(self):
        said = self.copy(self.save("a.png", scene()), "out.mp4", env={**os.environ, "LD_DEBUG": "files"})
        self.put(re.search(r"libavformat\.so\.\d+", said)[0], b"")
        broken = {**os.environ, "LD_LIBRARY_PATH": str(self.folder)}
        for files in ("a.png", "new.mp4"), ("out.mp4", "new.png"):
            self.assertIn(".mp4: it needs FFmpeg", self.copy(*files, status=1, env=broken))
        self.copy("a.png", "new.png", env=broken)
