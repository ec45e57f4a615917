// The state of an instance's stream, which stream.c drives and the instance asks about.
#ifndef VPI_RT_API_STREAM_STATE_H
#define VPI_RT_API_STREAM_STATE_H

#include "rt/api/handles.h"

// An input that is fed.
typedef struct {
    Clip clip; // first, as the evaluator passes its address back
    Input input;
    Streaming *streaming;
    vplang_value *waiting;
    double seconds;
    int64_t taken;
    bool opened, ended;
    int64_t wanted; // of a clip: the frame that is waiting, or is asked for
    FrameIndex index;
} Fed;

struct Streaming {
    vplang_instance *instance;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool begun, running, finished;
    bool for_each_frame;  // the entry takes images, rather than whole streams
    vplang_status status; // why the run has yielded
    vplang_error *error;
    int hungry;
    FrameTime time;          // of the furthest frame that has been taken
    bool out_of_memory;      // there was no memory for a table
    vplang_value **replaced; // see streaming_keep
    int replaced_count;
    Fed fed[];
};

// Lets the other side go on, and waits until it does likewise.
void streaming_hand_over(Streaming *streaming, bool to_run);
bool streaming_has_begun(const vplang_instance *instance);
// Whether the entry takes images rather than whole streams, in a stream that has begun.
bool streaming_is_by_frame(const vplang_instance *instance);
// Whether the port may take this value now.
bool streaming_allows(vplang_instance *instance, int port, const vplang_value *value, vplang_error **error);
// Keeps a string that is about to be replaced, if a frame that waits for an input may have read it already.
// False when memory runs out.
bool streaming_keep(vplang_instance *instance, vplang_value *replaced);
// For when no frame is under way.
void streaming_release_kept(Streaming *streaming);
void streaming_end(vplang_instance *instance);

#endif
