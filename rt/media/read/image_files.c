#include "rt/media/read/image_files.h"

#include "lang/base/text.h"
#include "rt/media/stills/ffmpeg_stills.h"

#include <string.h>

// The first picture of a file that FFmpeg reads.
static AVFrame *decode_image(const ImageFiles *files, VideoDecoder *decoder, Error *error) {
    AVFrame *frame = NULL;
    FrameTime time;
    if (!decoder_open(decoder, 1, files->rate, error)) return NULL;
    if (!decoder->still && !input_format_is(&decoder->input, "gif,apng"))
        return error_set(error, "%s: a video cannot be part of a sequence of images", decoder->input.name),
               NULL;
    if (decoder_next(decoder, &frame, &time, error) == READ_PICTURE)
        ffmpeg_stills_amend(decoder, &frame, error);
    return frame;
}

// The frames of a render are alike, so a remark is made about the first file that earns it.
typedef struct {
    const Notes *notes;
    const char *path;
    Text said; // a line for each, without its path
} Remarks;

static void remark_once(void *context, const char *message) {
    Remarks *remarks = context;
    Error line;
    error_set(&line, "%s\n", message + strnlen(message, strlen(remarks->path)));
    if (strstr(text_string(&remarks->said), line.message)) return;
    text_add(&remarks->said, line.message);
    notes_say(remarks->notes, "%s", message);
}

// Learns what a file of a sequence holds, from its header where that tells.
static bool probe_file(const ImageFiles *files, Remarks *remarks, StillInfo *found, Error *error) {
    const char *path = remarks->path;
    VideoDecoder decoder = {0};
    StillFile *file = NULL;
    AVFrame *frame = NULL;
    bool ok = input_open(&decoder.input, path, files->stop, error) &&
              still_open(&file, &decoder.input, &(Notes){remark_once, remarks}, error) &&
              (file || (frame = decode_image(files, &decoder, error)));
    if (ok) {
        StillInfo info = file ? *still_info(file) : ffmpeg_stills_describe(&decoder, frame);
        found->deep |= info.deep, found->floats |= info.floats, found->alpha |= info.alpha;
        av_frame_free(&frame);
        FrameTime time;
        Error ignored;
        if (file ? info.count > 1
                 : !decoder.still && decoder_next(&decoder, &frame, &time, &ignored) == READ_PICTURE)
            notes_say(files->notes, "%s: only its first picture is part of the sequence", path);
    }
    av_frame_free(&frame);
    still_close(file);
    decoder_close(&decoder);
    return ok;
}

bool image_files_probe(const ImageFiles *files, StillInfo *found, Error *error) {
    Remarks remarks = {.notes = files->notes};
    bool ok = true;
    for (int64_t i = 0; ok && i < files->list->count; i++) {
        remarks.path = files->list->paths[i];
        ok = probe_file(files, &remarks, found, error);
    }
    text_free(&remarks.said);
    return ok;
}

AVFrame *image_files_read(const ImageFiles *files, int64_t index, AvframePool *pool, Error *error) {
    VideoDecoder decoder = {0};
    StillFile *file = NULL;
    AVFrame *frame = NULL;
    if (input_open(&decoder.input, files->list->paths[index], files->stop, error) &&
        still_open(&file, &decoder.input, &(Notes){0}, error))
        frame = file ? still_read(file, 0, pool, files->notes, error) : decode_image(files, &decoder, error);
    still_close(file);
    decoder_close(&decoder);
    return frame;
}
