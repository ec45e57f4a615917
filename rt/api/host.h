// What vpi's own clients of the library need beyond vplang.h: programs that are syntax trees already,
// checkpoints of a run's state, and codecs as sources and sinks, which get the engine so that they can
// convert frames on the side where they are needed. None of it is exported.
#ifndef VPI_RT_API_HOST_H
#define VPI_RT_API_HOST_H

#include "lang/compile.h"
#include "rt/api/vplang.h"
#include "rt/eval/convert.h"
#include "rt/eval/run.h"
#include "rt/schedule/unpacking.h"

// The cards to use, by the driver's numbers. With none, it is the one in the vplang_options.
typedef struct {
    int indexes[MOST_GPUS], count;
    bool all;
} GpuList;

typedef struct {
    vplang_options options;
    GpuList gpus;
    int split;                // the GPU's percentage of every parallel block, or -1
    const atomic_int *stop;   // cancels every instance, in place of vplang_cancel; may be NULL
    Profiler *profiler;       // borrowed
    void (*abandoning)(void); // see gpu_destroy
    bool owns_threads;        // so CUDA's context may stay current on them
} HostOptions;

vplang_context *context_create(const HostOptions *host, Error *error);
// Follows the options' tier, threads and placement, and keeps all values. No program may be alive.
bool context_adjust(vplang_context *context, const HostOptions *host, Error *error);
const Engine *context_engine(const vplang_context *context);
// Starts the driver for each card. Only with `wait` can it fail.
bool context_start_gpus(const vplang_context *context, bool wait, Error *error);
// The driver's number for the first that has not failed.
int context_gpu_index(const vplang_context *context);
// Whether one has failed after it started, and so may have taken results with it.
bool context_lost_gpu(const vplang_context *context);
bool context_has_working_gpu(const vplang_context *context);
// Only while no kernel runs and no compiled program is alive.
void context_unload_gpu_code(const vplang_context *context);
// Starts no system compiler for so many seconds from now; 0 ends that.
void context_postpone_compiling(const vplang_context *context, double seconds);

// The script must outlast the program. Its settings are the parameters' defaults.
vplang_program *program_of_script(vplang_context *context, const Script *script, vplang_error **error);
const Script *program_script(const vplang_program *program);

// The input must outlast the value, and may be filled in up to the first run. NULL when memory runs out.
vplang_value *value_of_input(vplang_context *context, const Port *port, const Input *input);
// A number, a colour, a vector or a string with the port's type and parts. NULL when memory runs out.
vplang_value *value_of_port(const Port *port);
// As lowering takes it, with constant parts.
const Port *value_port(const vplang_value *value);
const Frame *value_frame(const vplang_value *value);
// Shares the planes of an array or an RGB image, and converts those of a YUV one, on the side where they are.
// Release the frame also after a failure.
bool value_as_rgb(const vplang_value *value, Frame *frame, Error *error);
vplang_kind kind_of_port(PortKind kind);
// Without its rank and sizes.
vplang_type type_of_port(const Port *port);

// Compiles in every parameter that has its default.
void instance_fix_defaults(vplang_instance *instance);
// Takes back vplang_cancel, and keeps the values.
void instance_resume(vplang_instance *instance);
// They may be changed between runs, and last as long as the instance.
RunOptions *instance_run_options(vplang_instance *instance);
// Its address lasts as long as the instance, and preparing fills it in.
const Engine *instance_engine(const vplang_instance *instance);
// These four are for one that is prepared. Preparing it for other types replaces the program and its sinks.
const Program *instance_program(const vplang_instance *instance);
// Sends one of the program's outputs to a sink, which is borrowed, rather than to a value.
void instance_set_sink(vplang_instance *instance, int output, Sink *sink);
// Says which GPUs have failed, each once.
void instance_note_gpu_failure(const vplang_instance *instance);
// Where its blocks ran, for --stats.
void instance_report(const vplang_instance *instance, Text *out);
// Calls `receive` with each output as it is made, in frame order and on any thread. The value is borrowed and
// on the host. Returning false stops the run.
void instance_receive(vplang_instance *instance, bool (*receive)(void *user, int port, vplang_value *value),
                      void *user);

#endif
