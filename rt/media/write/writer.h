// Writes pictures as a video, an image, a sequence or `-`, encoding on its own thread behind a bounded queue.
// A file takes its name only when it is whole.
#ifndef VPI_RT_MEDIA_WRITE_WRITER_H
#define VPI_RT_MEDIA_WRITE_WRITER_H

#include "rt/edit.h"
#include "rt/media/read/reader.h"

#include <stdlib.h>
#include <string.h>

typedef struct Writer Writer;

// As the user typed them; NULL for the format's default.
typedef struct {
    const char *format; // for an output whose name does not give one
    const char *codec, *crf, *preset, *pix_fmt, *fps;
    const char *start_number; // of a numbered output: digits, or "same"
    bool lossless, strip, dither;
    const char *const *extra; // NAME=VALUE, for the encoder
    int extra_count;
} EncoderOptions;

typedef struct {
    EncoderOptions encoder;
    int threads;
    bool deep, alpha;                // of the planes that will be packed
    bool unclamped;                  // they are those of a float image
    bool yuv;                        // they are Y, U and V
    bool tagged;                     // writer_apply_tags will be called
    const struct PartManifest *part; // for a part of `follow` that --join may take; borrowed, or NULL
    Tags changes;                    // set by writer_apply_tags; see relabel_changes
    bool still;                      // exactly one picture will come
    // The input that gives the clock, sound and props. Open the writer before the first read from it.
    // When NULL, a frame's time is its index over `fps`.
    Reader *follow;
    double fps;
    // A script made the timeline: a frame's time is its `seconds`, its `duration` is in microseconds, and
    // `fps` is the nominal rate. `follow` need never be read, and gives only the props and the set of tracks.
    bool retimed;
    Edit edit; // what those tracks follow when `retimed`; borrowed only during writer_open
    // Only part of `follow` is written: cut the other tracks to the frames given, and start at 0.
    bool trimmed;
    const atomic_int *stop;
    Notes notes;
} WriterOptions;

typedef enum {
    WRITE_WHOLE,   // the file takes its name
    WRITE_SHORT,   // the input was cut short: as WRITE_PARTIAL if there is an older file, else as WRITE_WHOLE
    WRITE_PARTIAL, // interrupted: keep a playable file without replacing an older one, and say where
    WRITE_DISCARD, // leave nothing
} WriteEnding;

// Refuses what can be known to fail (folder, format, options) before any frame is computed.
Writer *writer_open(const char *path, const WriterOptions *options, Error *error);
// Plans again for the tags that a script gave its first picture. It precedes writer_picture.
bool writer_apply_tags(Writer *writer, Tags tags, int width, int height, Error *error);
// A blank picture for picture_pack, of exactly this size. Any thread, also while another is in writer_put.
// For a video, the first picture put fixes the size and later ones are scaled to it.
Picture *writer_picture(Writer *writer, int width, int height, Error *error);
// Takes the picture, also on failure. Calls come in frame order.
bool writer_put(Writer *writer, Picture *picture, FrameTime time, Error *error);
// Completes the file under its temporary name, so that a job can finish all outputs before it renames any.
bool writer_finish(Writer *writer, Error *error);
// Finishes if need be, and frees the writer whatever the result. NULL is ignored.
bool writer_close(Writer *writer, WriteEnding ending, Error *error);

static inline bool writer_keeps_numbers(const EncoderOptions *encoder) {
    return encoder->start_number && strcmp(encoder->start_number, "same") == 0;
}

// The least number that a file of a numbered output can get.
static inline int64_t writer_first_number(const EncoderOptions *encoder) {
    return encoder->start_number ? strtoll(encoder->start_number, NULL, 10) : 1;
}

#endif
