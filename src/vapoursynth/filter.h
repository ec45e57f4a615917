// One call of core.vp.Run: a script, its clips and its parameters. None of it changes once the filter is
// made.
#ifndef VPI_SRC_VAPOURSYNTH_FILTER_H
#define VPI_SRC_VAPOURSYNTH_FILTER_H

#include "rt/api/vplang.h"
#include "src/vapoursynth/api.h"

enum { MOST_CLIPS = 32, MOST_OUTPUTS = 32 };

typedef struct {
    const VsApi *vs;
    VsCore *core;
    int threads; // of the core
    VsNode *clips[MOST_CLIPS];
    int lengths[MOST_CLIPS], clip_count;
    VsVideoInfo source, made; // of the first clip, and of the result
    double fps;
    vplang_context *context;
    vplang_program *program;
    vplang_value **parameters; // by port; NULL for a default
    int first_output, output_count;
    vplang_reach reach;
} Filter;

// What the script gave for one frame. The first is its picture, and is NULL for no result.
typedef struct {
    vplang_value *outputs[MOST_OUTPUTS];
} FrameResult;

// For the host to show.
typedef struct {
    char text[4096];
} ErrorText;

// All return false, and the second releases the error.
bool error_text_set(ErrorText *message, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_text_take(ErrorText *message, vplang_error *error);
bool error_text_no_frame(ErrorText *message, int number);

// An instance that has the parameters. Prints go to the host's log.
vplang_instance *filter_instance(const Filter *filter, ErrorText *message);
// Resets it, and gives it the parameters again and the clips' first frames.
bool filter_rewind(const Filter *filter, vplang_instance *instance, vplang_value *const *firsts,
                   ErrorText *message);
// The number of a frame that the clip has.
int filter_clamp(const Filter *filter, int clip, int64_t number);

FrameResult result_of(const Filter *filter, const vplang_instance *instance);
FrameResult result_share(const FrameResult *result);
void result_release(FrameResult *result);

#endif
