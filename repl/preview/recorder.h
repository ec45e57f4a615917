// Writes what a preview shows, without its wipe or zoom, to files in the current folder that did not exist.
#ifndef VPI_REPL_PREVIEW_RECORDER_H
#define VPI_REPL_PREVIEW_RECORDER_H

#include "repl/preview/playback.h"
#include "rt/media/file_sink.h"
#include "rt/path.h"

// Zeroed is idle. It must not move while it records.
typedef struct {
    bool recording;
    Path path;
    Port type;
    FileSink output;
    int64_t frames;
    double seconds, last; // of the next frame in the file, and of the latest in the preview
} Recorder;

// `stem` starts the file's name, which is left in the recorder's `path`.
bool recorder_save(Recorder *recorder, const Workspace *workspace, const char *stem,
                   const PreviewFrame *frame, Error *error);
bool recorder_start(Recorder *recorder, const Workspace *workspace, const char *stem,
                    const PreviewFrame *frame, double fps, Error *error);
// Each lasts one frame, unless it is `live`: then the gaps that dropped frames leave are kept.
bool recorder_add(Recorder *recorder, const PreviewFrame *frame, bool live, Error *error);
// Also after a failure of recorder_add, to keep the frames so far.
bool recorder_stop(Recorder *recorder, Error *error);

#endif
