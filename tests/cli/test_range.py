"""--from and --to pick the frames whose times lie between them."""

from tests.media.harness import H264, MediaTest

SOURCE = "-f lavfi -i testsrc=s=32x32:r={} -frames:v 40 -g 18"


class Ranges(MediaTest):
    def setUp(self):
        super().setUp()
        self.write("n.vp", "img > main > n { n = FRAME; }")

    def shared(self, *arguments):
        parts = [self.vpi("--jit=off", *arguments, f"--shard={k}/2")[0] for k in (1, 2)]
        return [int(word) for word in "".join(parts).split()]

    def test_shards_share_out_the_times(self):
        self.ffmpeg(f"{SOURCE.format(25)} {H264} even.mp4")
        uneven = """-vf "setpts='if(lt(N,20),N,3*N-40)'" -fps_mode passthrough"""
        self.ffmpeg(f"{SOURCE.format(25)} {uneven} -c:v mpeg4 uneven.mkv")
        self.ffmpeg(f"{SOURCE.format('30000/1001')} {H264} -timecode '00:00:59;20' drops.mov")
        self.ffmpeg(f"{SOURCE.format('24000/1001')} {H264} -timecode 10:00:00:00 rounded.mkv")
        self.ffmpeg(f"{SOURCE.format(30)} {H264} thirty.mkv")
        self.write("made.vp", "(stream)s[1, 1, 30, 25]; f@s { print(FRAME); }")
        for arguments, frames in (
            ("n.vp thirty.mkv --from 0.0333 --to 0.1667", range(1, 6)),
            ("made.vp --from 0.2800000001 --to 0.56", range(7, 14)),
            ("n.vp even.mp4 --from 0.28 --to 0:01.12", range(7, 28)),
            ("n.vp even.mp4 --from 0.281", range(8, 40)),
            ("n.vp uneven.mkv --from 0.72 --to 1.3", range(18, 25)),
            ("n.vp drops.mov --from 00:00:59:29 --to 00:01:00;05", range(9, 13)),
            ("n.vp rounded.mkv --from 10:00:00:02 --to 10:00:01:02", range(2, 26)),
            ("made.vp --from 0.28 --to 0.56", range(7, 14)),
        ):
            with self.subTest(arguments):
                self.assertEqual(self.shared(*arguments.split()), list(frames))

    def test_ranges_that_the_clip_does_not_have(self):
        self.ffmpeg(f"{SOURCE.format(25)} {H264} -timecode 10:00:00:00 in.mov")
        self.write("made.vp", "(stream)s[1, 1, 30, 25]; f@s { print(FRAME); }")
        for arguments, saying in (
            ("n.vp in.mov --from 09:59:59:00", "before the clip's timecode starts, at 10:00:00:00"),
            ("n.vp in.mov --from 1 --to 10:00:00:10", "--to 10:00:00:10 is not after --from 1"),
            ("n.vp in.mov --to 10:00:00:00", "is not after the start"),
            ("n.vp in.mov --from 9 --shard 1/2", "0 frames are too few"),
            ("made.vp --to 00:00:01:00", "no input is a video, so there is no timecode"),
        ):
            with self.subTest(arguments):
                self.assertIn(saying, self.vpi("--jit=off", *arguments.split(), status=1)[1])
