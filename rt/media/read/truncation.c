#include "rt/media/read/truncation.h"

#include "rt/media/bytes.h"

#include <string.h>
#include <unistd.h>

enum { DV_NTSC_BYTES = 120000, DV_PAL_BYTES = 144000 };

// A GIF's last block is empty. The semicolon after it may be missing, or followed by padding.
static bool has_gif_ending(const MediaInput *input) {
    char tail[32];
    ssize_t count = pread(input->descriptor, tail, sizeof tail, FFMAX(input->size - (int64_t)sizeof tail, 0));
    return count > 0 && (tail[count - 1] == 0 || memmem(tail, (size_t)count, "\0;", 2));
}

// An MXF opens with a key, a length of one byte or more, and then where its partitions are.
static bool lacks_mxf_footer(const MediaInput *input) {
    enum { KEY_SIZE = 16, LONG_FORM = 0x80, FOOTER_POSITION = 24 };
    uint8_t head[64];
    Bytes pack = {head, (size_t)FFMAX(pread(input->descriptor, head, sizeof head, 0), 0)};
    uint64_t length = bytes_number(pack, KEY_SIZE, 1, true);
    uint64_t value = KEY_SIZE + 1 + (length & LONG_FORM ? length - LONG_FORM : 0);
    return BYTES_HAVE(pack, 0, "\x06\x0e\x2b\x34") &&
           bytes_number(pack, value + FOOTER_POSITION, 8, true) >= (uint64_t)input->size;
}

// Demuxers report most files that stop early as simply ending, so each kind of evidence is looked for.
bool input_ended_early(const MediaInput *input, const AVStream *video, ReadProgress progress) {
    if (progress.status != AVERROR_EOF || !input->bytes || input->bytes->error || input->faults.at_end)
        return true;
    if (input_format_is(input, "yuv4mpegpipe"))
        return libav.avio_seek(input->bytes, 0, SEEK_CUR) > progress.end_position;
    if (input_format_is(input, "gif") && !input->is_pipe) return !has_gif_ending(input);
    if (input_format_is(input, "mxf") && !input->is_pipe) return lacks_mxf_footer(input);
    if (input_format_is(input, "dv"))
        return input->size % DV_NTSC_BYTES != 0 && input->size % DV_PAL_BYTES != 0;
    if (input_format_is(input, "mpegts"))
        return input->size % 188 != 0 && input->size % 192 != 0 && input->size % 204 != 0;
    if (input_format_is(input, "avi") && !input->is_pipe && !libav.avformat_index_get_entries_count(video))
        return progress.last_dts + 1 < video->nb_frames;
    for (unsigned i = 0; i < input->format->nb_streams && !input->is_pipe; i++) {
        AVStream *stream = input->format->streams[i];
        const AVIndexEntry *last =
            libav.avformat_index_get_entry(stream, libav.avformat_index_get_entries_count(stream) - 1);
        if (last && last->pos + (input_format_is(input, "mov") ? last->size : 0) > input->size) return true;
    }
    return false;
}
