// A preview's inputs. They stay open from one version of the script to the next, and keep their latest
// pictures, so a change of a parameter or a save decodes nothing again.
//
// A pipe or a device is live. A thread reads it all the time and keeps only its newest picture, which becomes
// the next frame that is asked for. So frames are dropped, and those that are left are numbered without gaps.
#ifndef VPI_REPL_PREVIEW_FOOTAGE_H
#define VPI_REPL_PREVIEW_FOOTAGE_H

#include "rt/api/host.h"
#include "rt/media/file_source.h"

// Counted. Any thread may call.
typedef struct Footage Footage;

// Fills in the port as file_source_open does. Shares `before`, which may be NULL, unless the file or the
// port's type has changed. The path and the options' `stop` are borrowed, and a live one ends only once that
// is set.
Footage *footage_open(Footage *before, const char *path, Port *port, const ReaderOptions *options,
                      const Engine *engine, Error *error);
Footage *footage_share(Footage *footage);
// NULL is ignored.
void footage_release(Footage *footage);

FileSource *footage_file(const Footage *footage);
bool footage_is_live(const Footage *footage);
// For a live one: the newest picture becomes frame 0, at time 0.
void footage_rewind(Footage *footage);

// What one instance reads it through. It must not move.
typedef struct {
    Clip clip; // first, as the evaluator passes its address back
    Input input;
    Footage *footage;
    const Engine *engine; // whose stop ends a wait
} FootageClip;

// For footage that is walked as a stream.
void footage_connect(FootageClip *clip, Footage *footage, const Engine *engine);
// The file behind a feed of such a clip.
const char *footage_path_of(const void *feed);

#endif
