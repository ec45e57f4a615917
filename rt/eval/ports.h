// Where a run's values come from and go to. The evaluator knows no files: codecs and the caller's memory are
// both behind these tables.
#ifndef VPI_RT_EVAL_PORTS_H
#define VPI_RT_EVAL_PORTS_H

#include "rt/edit.h"
#include "rt/eval/frame.h"
#include "rt/frame_time.h"
#include "rt/schedule/scheduler.h"

typedef enum { CLIP_FRAME, CLIP_END, CLIP_FAILED } ClipStatus;

// Frames that are read in order, through one feed or several. A frame is `packed` until a worker needs its
// planes.
typedef struct Clip Clip;
struct Clip {
    // For the frames from `first` to `end` - 1. Feeds may be opened on several threads at once.
    void *(*open)(Clip *clip, int64_t first, int64_t end, Error *error);
    // One thread at a time.
    ClipStatus (*next)(void *feed, void **packed, FrameTime *time, Accessor *accessor);
    // These two may be called on any thread.
    bool (*unpack)(void *feed, const Engine *engine, Accessor *accessor, const void *packed, Frame *frame);
    void (*release)(void *feed, void *packed);
    void (*close)(void *feed);
    // In place of `unpack`: the caller frees it, and makes the planes. It may be NULL, or give NULL.
    RowConversion *(*unpack_rows)(void *feed, const void *packed, Shape *shape, Tags *tags);
    // Borrowed; NULL after a failure. A clip that is read once has no such function.
    const FrameIndex *(*index)(Clip *clip, Error *error);
    const char *path;      // NULL unless it is a file or a pipe
    int64_t frame_bytes;   // of a packed frame, roughly
    bool once;             // there can be only one feed
    int64_t width, height; // of the first frame
    int64_t frames;        // an estimate, or 0
    double fps;
    Tags tags; // of the first frame
    bool still;
    bool counted;       // `frames` is exact
    bool seeks_cheaply; // a feed can start at any frame for the price of a few
    bool live;          // asking for a frame before it is needed would hold up the results
};

// An input or a parameter, with what its Port says that it has. An array is the frame's first plane.
typedef struct {
    Frame frame;
    const RowConversion *conversion; // if set, the frame has only shapes, and a run fills planes of its own
    const RowConversion *each[4];    // likewise, for planes that are filled one by one
    Clip *clip;
    Scalar part[PORT_PARTS];
} Input;

// The traversal whose frames a sink is about to get.
typedef struct {
    void *feed; // NULL when no clip gives the clock
    double fps;
    int64_t frames; // of the whole clock: an estimate, or 0
    bool trimmed, still;
    bool retimed; // the feed gives only tags and tracks, which are to follow the edit
    Edit edit;
} SinkStart;

// Conversions that take the place of a sink's `put`. Each is of the planes from its own on, and may be NULL.
typedef struct {
    bool taken;
    const RowConversion *conversions[4];
} Redirection;

// Takes an output's images or arrays. `put` is called in frame order, on any thread.
typedef struct Sink Sink;
struct Sink {
    // The frame is borrowed. `packed` is taken, and is NULL for an array or without `pack`.
    bool (*put)(Sink *sink, Accessor *accessor, const Frame *frame, void *packed, FrameTime time);
    // The rest may be NULL. `pack` does the work on an image that need not wait for its turn; `origin` is the
    // same frame of the feed, packed, or NULL.
    bool (*start)(Sink *sink, const SinkStart *start, Error *error);
    void *(*pack)(Sink *sink, const Engine *engine, Accessor *accessor, const Frame *frame,
                  const void *origin);
    void (*drop)(void *packed);
    // Is asked first about an output outside any frame block, whose cells may not be there yet.
    bool (*redirect)(Sink *sink, const Frame *frame, Redirection *redirection, Error *error);
    // Likewise in place of `pack`, for a frame of a stream. The conversion is part of what is returned. If
    // that is NULL, `pack` is called after all; otherwise `put` gets an empty frame.
    void *(*pack_rows)(Sink *sink, const Frame *frame, const void *origin, const RowConversion **conversion);
    // Likewise, for a frame whose last stage the caller holds for the GPU. `*packed` is as that result. It
    // may flush the caller.
    bool (*pack_held)(Sink *sink, Caller *caller, const Frame *frame, const void *origin, void **packed);
    // For a table, in place of all the others: whole rows, as in table.h.
    bool (*add_rows)(Sink *sink, const char *rows, Error *error);
};

#endif
