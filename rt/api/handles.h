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
    void *print_user, *receive_user, *target_user, *yuv_target_user;
};

#endif
