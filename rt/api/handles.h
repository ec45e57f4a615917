// What the library's handles hold.
#ifndef VPI_RT_API_HANDLES_H
#define VPI_RT_API_HANDLES_H

#include "rt/api/host.h"

#include <fenv.h>
#include <locale.h>

struct vplang_context {
    atomic_int references;
    int forks; // how many had led to the process that made it
    HostOptions host;
    atomic_int never_stop;
    Engine engine;
};

struct vplang_value {
    atomic_int references;
    vplang_context *context; // NULL for one without cells
    vplang_type type;
    Port port;
    bool on_device;   // it came from CUDA memory, or was computed from such a value
    bool provisional; // it came from the caller's memory, and has more than some ports take
    bool outside;     // some level of such an image is not from 0 to 255
    const Input *input;
    Input own; // it frees the conversions
    char text[];
};

// What a program is compiled for: the types of its values, and the values that are constant.
typedef struct {
    Port *ports; // for each input and parameter
    bool *fixed;
    bool timed, on_device, converts;
} Signature;

// The program, compiled for one signature.
typedef struct Variant {
    struct Variant *older;
    int users; // guarded by the program's lock
    Signature signature;
    Script script;
    Engine engine;
    Scheduler *scheduler;
    Text warnings;
    bool *idle; // as a Run has it, given a target for YUV
} Variant;

struct vplang_program {
    atomic_int references;
    vplang_context *context;
    Script script;
    vplang_port *ports;
    int input_count, value_count, port_count; // the inputs; those and the parameters; and the outputs too
    pthread_mutex_t lock;
    Variant *variants; // the one that was taken last is first
};

typedef struct {
    Sink sink; // first, as the evaluator passes its address back
    vplang_instance *instance;
    int index;
    Scalar border[PORT_PARTS];
    vplang_value *value;
    Redirection redirection; // to the target
    Text rows;               // of a table, which are not in a value yet
    int64_t frames;          // of a stream with its own clock, whose `fps` is then not 0
    double fps;
} Output;

typedef struct Streaming Streaming;

struct vplang_instance {
    vplang_program *program;
    vplang_value **values; // NULL for a default that is not a literal
    Signature wanted;
    Variant *variant;
    Output *outputs;
    Engine engine;
    Run run;
    atomic_int stop;
    Streaming *streaming;
    double fps; // of inputs that are fed
    int64_t length;
    bool (*print)(void *user, const char *text, size_t size);
    bool (*receive)(void *user, int port, vplang_value *value);
    bool (*target)(void *user, int port, const vplang_type *type, vplang_view *view);
    vplang_yuv_target *yuv_target;
    void *printer, *receiver, *targeter, *yuv_targeter;
};

// error.c: each returns the status that it reports.
vplang_status fail_with(vplang_error **error, vplang_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
vplang_status fail_for_memory(vplang_error **error);
// Takes the failure.
vplang_status fail_as(vplang_error **error, vplang_error *failure);
vplang_status fail_with_fault(vplang_error **error, const Fault *fault);
vplang_status fail_with_script(vplang_error **error, const Script *script);

// context.c
// What a call changes in its thread, and puts back.
typedef struct {
    locale_t locale;
    femode_t arithmetic;
    Device *device;
    void *saved;
} ThreadState;
ThreadState context_enter(const vplang_context *context);
void context_leave(ThreadState caller);
// Enters the context on a large stack, for work that recurses as deeply as a script nests.
bool context_call_deep(const vplang_context *context, void (*work)(void *), void *argument,
                       vplang_error **error);
vplang_context *context_retain(vplang_context *context);
// Whether it was made before a fork: its threads are then gone and its locks may be held, so it is only left.
bool context_is_inherited(const vplang_context *context);
bool context_is_usable(const vplang_context *context, vplang_error **error);
// Waits for the driver.
bool context_require_gpu(const vplang_context *context, vplang_error **error);

// value.c: it shares the planes and copies a string. `frame` and `parts` may be NULL.
vplang_value *value_create(vplang_context *context, const Port *port, const Frame *frame,
                           const Scalar *parts);

// view.c
// NULL for a view that is sound.
const char *view_problem(const vplang_view *view, bool image);
// For that port: an image that runs read from the view, or a copy if it is on a GPU or is an array.
vplang_value *view_borrow(vplang_context *context, const vplang_port *port, const vplang_view *view,
                          vplang_error **error);
// The value as that port takes it, to release.
vplang_value *view_for_port(vplang_value *value, const vplang_port *port, vplang_error **error);
// What writes the image to the view, to free. NULL after a failure.
RowConversion *view_writer(const vplang_view *view, const Frame *frame, bool unclamped, Error *error);

// yuv.c
// The value, or its RGB if that is what the port takes; to release.
vplang_value *yuv_settle(vplang_value *value, const vplang_port *port, vplang_error **error);
// For that port: an image that runs read from the planes, or a copy where they would gain nothing by that.
vplang_value *yuv_borrow(vplang_context *context, const vplang_port *port, const vplang_view *planes,
                         int count, const vplang_tags *tags, vplang_error **error);
// Asks the instance's target for an output's planes. The conversions are to be freed, also after a failure.
bool yuv_redirect(const vplang_instance *instance, int port, const vplang_type *type, const Frame *frame,
                  Redirection *redirection, Error *error);
// Fills in what an image's frame says of itself.
void yuv_describe(const Frame *frame, vplang_type *type);

// program.c
// The text is read from `name` when it is NULL.
typedef struct {
    const char *name, *text;
    size_t size;
    const char *function;
    const char *const *settings;
    int setting_count;
    PackedFiles files;
} ProgramSource;
vplang_program *program_compile(vplang_context *context, const ProgramSource *source, vplang_error **error);

// variant.c
// Whether what was compiled can run the values that are given.
bool port_serves(const Port *compiled, const Port *given);
bool variant_serves(const vplang_program *program, const Variant *variant, const Signature *wanted);
// Finds or compiles one. It lasts until it is given back.
Variant *variant_take(vplang_program *program, const Signature *wanted, vplang_error **error);
void variant_give_back(vplang_program *program, Variant *variant);
void variant_free_all(vplang_program *program);

// instance.c
void instance_forget_outputs(vplang_instance *instance);
// Makes outputs of the rows that have been added to tables since the last time.
bool instance_deliver_tables(vplang_instance *instance, FrameTime time, Error *error);
// For a prepared instance.
vplang_status instance_evaluate(vplang_instance *instance, vplang_error **error);

// stream.c
bool streaming_has_begun(const vplang_instance *instance);
// Whether the entry takes images rather than whole streams, in a stream that has begun.
bool streaming_is_by_frame(const vplang_instance *instance);
// Whether the port may take this value now.
bool streaming_allows(vplang_instance *instance, int port, const vplang_value *value, vplang_error **error);
void streaming_end(vplang_instance *instance);

#endif
