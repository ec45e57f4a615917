// libvplang: compiles vp text and runs it on the caller's images and arrays, on the CPU or an NVIDIA GPU.
//
// A context holds threads, compilers and memory. A program is compiled text, with one function as its entry.
// An instance gives a program values and runs it. A value is a number, a colour, a vector, a string, a
// table, an image, an array or a list, and never changes.
//
// Ownership. The caller releases every handle and error that a function returns, unless its comment says
// "borrowed". A handle keeps alive the handles that it was made from or given, so they may be released in any
// order, and NULL is ignored. No pointer to the caller's text or pixels is kept after a call, except by
// vplang_lend, vplang_lend_yuv and vplang_yuv_shared.
//
// Threads. Contexts, programs and values may be used by many threads at once. An instance is for one thread
// at a time, except for vplang_cancel. A caller with less than 6 MiB of stack left waits while a new thread
// compiles or runs for it. Callbacks run in the C locale, perhaps on another thread, and must not call the
// library.
//
// Forks. A child makes a context of its own. The handles that it inherits fail with VPLANG_MISUSE.
//
// Failures. A function that takes `error` returns NULL or a negative status, and sets `*error` unless `error`
// is NULL. The library never ends the process, handles a signal or touches a standard stream.
#ifndef VPLANG_H
#define VPLANG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vplang_context vplang_context;
typedef struct vplang_program vplang_program;
typedef struct vplang_instance vplang_instance;
typedef struct vplang_value vplang_value;

// Such as "0.1.0".
const char *vplang_version(void);

// Errors

typedef enum {
    VPLANG_OK,
    VPLANG_HUNGRY,         // vplang_step needs a frame
    VPLANG_END,            // vplang_step has no more
    VPLANG_FAILED = -1,    // the script is wrong, or it stopped with a fault, or something ran out
    VPLANG_MISUSE = -2,    // the call itself is wrong
    VPLANG_CANCELLED = -3, // by vplang_cancel
} vplang_status;

typedef struct {
    vplang_status status;
    const char *report;  // all that there is to show: each message, with its place and its line of the script
    const char *message; // the first error alone, without its place
    const char *file;    // NULL where it has no place
    int line, column;    // from 1; the column is in characters
} vplang_error;

void vplang_error_release(vplang_error *error);

// Contexts

typedef enum { VPLANG_JIT_AUTO, VPLANG_JIT_TCC, VPLANG_JIT_CC, VPLANG_JIT_OFF } vplang_jit;

typedef enum {
    VPLANG_DEVICE_OF_INPUTS, // the GPU when an input came from CUDA memory, and otherwise the CPU
    VPLANG_DEVICE_AUTO,      // wherever it is measured to be fastest
    VPLANG_DEVICE_CPU,
    VPLANG_DEVICE_GPU,
} vplang_device;

// Zeroed is the default. Only `bounds` changes a result.
typedef struct {
    int threads; // 0 for all cores
    vplang_jit jit;
    vplang_device device;
    int gpu;     // its CUDA number; the library works in its primary context
    bool bounds; // an index outside an array is a fault
    // Takes remarks that are not faults, such as that there is no C compiler. May be NULL.
    void (*note)(void *user, const char *message);
    void *user;
} vplang_options;

// `options` may be NULL. It is cheap: threads and the GPU start when they are needed.
vplang_context *vplang_context_create(const vplang_options *options, vplang_error **error);
void vplang_context_release(vplang_context *context);
// Ends the compilers that run in the background, as the last release does. It is for a process that exits
// with handles still held. Programs go on working, on the code that they have.
void vplang_context_settle(vplang_context *context);

// Values

typedef enum {
    VPLANG_UNKNOWN,
    VPLANG_NUMBER,
    VPLANG_COLOUR,
    VPLANG_VECTOR, // of rank 1, or a matrix, of rank 2
    VPLANG_STRING,
    VPLANG_TABLE,
    VPLANG_IMAGE,
    VPLANG_ARRAY,
    VPLANG_LIST,   // of images, or of arrays
    VPLANG_STREAM, // of a port only: its values are images
} vplang_kind;

// An image takes UINT8, UINT16 or FLOAT32, where white is 255, 65535 or 1. An array takes any.
typedef enum {
    VPLANG_UINT8,
    VPLANG_UINT16,
    VPLANG_UINT32,
    VPLANG_UINT64,
    VPLANG_INT8,
    VPLANG_INT16,
    VPLANG_INT32,
    VPLANG_INT64,
    VPLANG_FLOAT32,
    VPLANG_FLOAT64,
} vplang_cell;

typedef enum { VPLANG_PROGRESSIVE, VPLANG_TOP_FIRST, VPLANG_BOTTOM_FIRST } vplang_fields;

// What an image says of its samples. Zeroed is progressive limited-range BT.709 with square pixels.
typedef struct {
    int depth;                       // the bits of a code, from 8 to 16; 0 for all that its cells have
    int matrix, transfer, primaries; // the codes of ITU-T H.273, as FFmpeg has them; 0 or 2 where unknown
    bool full_range;
    vplang_fields fields;
    float aspect; // of a pixel; 0 for 1
} vplang_tags;

// A list has the `real`, `alpha`, `unclamped` and `cell` of its elements.
typedef struct {
    vplang_kind kind;
    bool real, alpha; // floats rather than integers; for an image, deeper than 8 bits
    bool unclamped;   // a float image
    vplang_cell cell; // what holds its numbers without loss: FLOAT64 for a double
    int rank;         // 2 for an image; 1 for a list or a table
    int64_t size[4];  // the width first; a list's elements, or a table's rows
    int64_t frame;    // of an output: its frame's number and time
    double seconds;
    bool yuv;          // an image whose planes are Y, U and V; its `cell` holds their codes
    int64_t chroma[2]; // the size of its U and V
    vplang_tags tags;  // of a YUV image
} vplang_type;

// The cell at (x, y, z, w) is at data + x * stride[0] + y * stride[1] and so on, in bytes. A stride may be
// negative or 0. Each cell must be aligned to its size.
typedef struct {
    void *data;
    int64_t stride[4];
} vplang_plane;

// The caller's memory. Channels may be interleaved or apart, in any order.
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): the order is that of an initialiser
    vplang_cell cell;
    int rank;              // 2 for an image; 1 to 4 for an array
    int64_t size[4];       // the width first
    int channels;          // 1 for grey and for an array; 3 for R, G, B; 4 with A
    vplang_plane plane[4]; // for each channel
    bool cuda;             // the addresses are on the context's GPU
    void *stream;          // the CUstream whose queued work uses that memory, and so comes first
} vplang_view;

// For grey, RGB or RGBA pixels side by side on the host. `row_bytes` is 0 for rows without gaps.
vplang_view vplang_interleaved(void *data, vplang_cell cell, int64_t width, int64_t height, int channels,
                               int64_t row_bytes);

// These six return NULL only when memory runs out. A colour's channels are from 0 to 255, and are integers
// if all three are whole.
vplang_value *vplang_integer(int64_t number);
vplang_value *vplang_float(float number);
vplang_value *vplang_double(double number);
vplang_value *vplang_colour(float red, float green, float blue);
vplang_value *vplang_string(const char *text);
// One with no rows.
vplang_value *vplang_table(void);
// 2 to 4 rows, and one column or as many for a matrix, column by column. NULL for any other shape too.
vplang_value *vplang_vector(const float *components, int rows, int columns);
// Both have read the memory when they return. The value is for this context's programs. It keeps floats
// outside 0 to 1 and cells of 64 bits, but only a `typed` port or a list gets those: for any other port, an
// image is clamped, an array's floats become 32-bit floats, and its integers must fit in 32 bits.
vplang_value *vplang_image(vplang_context *context, const vplang_view *view, vplang_error **error);
vplang_value *vplang_array(vplang_context *context, const vplang_view *view, vplang_error **error);
// An image of 3 or 4 planes: Y, U, V and perhaps A. Each is a view of one channel, in UINT8, or in UINT16
// with codes of 9 to 16 bits in the low bits. Each side of U and V is Y's, or half of it rounded up. `tags`
// may be NULL.
// An image port that is not `yuv` gets it as RGB.
vplang_value *vplang_yuv(vplang_context *context, const vplang_view *planes, int count,
                         const vplang_tags *tags, vplang_error **error);
// As vplang_yuv, but it uses in place the 8-bit planes on the host whose rows are laid out as its own: each
// at a multiple of 64 bytes, with no larger gap. They must stay as they are until it calls `done`, which it
// does once, on any thread, and also after a failure.
vplang_value *vplang_yuv_shared(vplang_context *context, const vplang_view *planes, int count,
                                const vplang_tags *tags, void (*done)(void *user), void *user,
                                vplang_error **error);
// An RGB image as the command would write it to a file like the YUV image `like`, with no alpha. If it was
// `made_from` that image, it gets that one's own samples wherever its pixels have not changed.
vplang_value *vplang_to_yuv(const vplang_value *image, const vplang_value *like, bool made_from,
                            vplang_error **error);
// The elements are all RGB images of one depth, with or without alpha; or all arrays with one kind of cell.
// Their sizes may differ. It shares their cells, and leaves out their borders.
vplang_value *vplang_list(vplang_context *context, vplang_value *const *elements, int64_t count,
                          vplang_error **error);
// Returns its argument, which is then to be released once more.
vplang_value *vplang_value_retain(vplang_value *value);
void vplang_value_release(vplang_value *value);

// Borrowed from the value.
const vplang_type *vplang_type_of(const vplang_value *value);
// A number, with `channel` 0, or a component of a colour, a vector or a matrix; 0 for anything else. A float
// is cut toward zero.
int64_t vplang_get_integer(const vplang_value *value, int channel);
float vplang_get_float(const vplang_value *value, int channel);
double vplang_get_double(const vplang_value *value, int channel);
// Borrowed from the value; NULL for anything but a string or a table. A table is JSON Lines, an object for
// each row, in which a float always has a point or an exponent, or is NaN, Infinity or -Infinity.
const char *vplang_get_string(const vplang_value *value);
// Whether two images share this plane, as an output does with an input when the script left the plane alone.
bool vplang_same_plane(const vplang_value *a, const vplang_value *b, int plane);
// An element of a list, from 0. It shares the list's cells, and has no border.
vplang_value *vplang_element(const vplang_value *list, int64_t index, vplang_error **error);
// Writes an image or an array to memory of the same size, and returns when it is there. One channel takes an
// image's luma, and a missing alpha is opaque. Only UINT8 and UINT16 clamp a float image. An array takes
// its type's `cell`.
vplang_status vplang_read(const vplang_value *value, const vplang_view *view, vplang_error **error);
// vplang_read converts a YUV image to RGB. This writes its codes, to planes with its type's sizes and `cell`.
// A plane whose `data` is NULL is skipped.
vplang_status vplang_read_yuv(const vplang_value *value, const vplang_view *planes, int count,
                              vplang_error **error);

// Programs

// `name` is for messages, and imports start at its folder. `function` is the entry: one that the text defines
// or imports, or NULL for `main`. A text without `main` then compiles, but only lists its functions.
vplang_program *vplang_compile(vplang_context *context, const char *name, const char *text, size_t size,
                               const char *function, vplang_error **error);
vplang_program *vplang_load(vplang_context *context, const char *path, const char *function,
                            vplang_error **error);
// With new defaults for parameters. Each setting is NAME=VALUE, as the command's --set takes it.
vplang_program *vplang_load_with(vplang_context *context, const char *path, const char *function,
                                 const char *const *settings, int count, vplang_error **error);
// The program's text with its imports and its settings, as bytes to give to free(). From those, vplang_unpack
// makes it again, and reads no file.
void *vplang_pack(const vplang_program *program, size_t *size, vplang_error **error);
vplang_program *vplang_unpack(vplang_context *context, const void *bytes, size_t size, vplang_error **error);
void vplang_program_release(vplang_program *program);

typedef enum { VPLANG_INPUT, VPLANG_PARAMETER, VPLANG_OUTPUT } vplang_role;

typedef struct {
    const char *name;
    vplang_role role;
    vplang_kind kind;            // UNKNOWN where it depends on the values that are given
    bool optional;               // a parameter that has a default
    const vplang_value *initial; // that default, when it is a literal or double() of one
    bool typed;  // it is declared a float image or stream, or an array with a type of cell; or its default is
                 // double()
    bool yuv;    // it is declared with `yuv` or `any`
    bool ranged; // it is declared `in [least, most]`, and a run with a value outside fails
    double least, most;
    const vplang_value
        *usual;   // what its default comes to when all have theirs; NULL unless that is a constant
    bool boolean; // its default is written `true` or `false`
} vplang_port;

// All of these are borrowed from the program, and give NULL where there is none.
// Ports are numbered together from 0: the inputs, then the parameters, then the outputs.
const vplang_port *vplang_port_at(const vplang_program *program, int port);
// The entry's name, and the comment above it.
const char *vplang_entry(const vplang_program *program);
const char *vplang_comment(const vplang_program *program);
// The functions that the text defines, from 0; or those that it imports.
const char *vplang_function_at(const vplang_program *program, int index, bool imported);
// The input or the parameter with this name, or -1.
int vplang_find(const vplang_program *program, const char *name);

// Instances

// Instances of one program share its compiled code.
vplang_instance *vplang_instance_create(vplang_program *program, vplang_error **error);
void vplang_instance_release(vplang_instance *instance);
// Makes it as new: with no values, no stream and no cancellation. It keeps its printer and its target.
void vplang_reset(vplang_instance *instance);

// Gives an input or a parameter a value for later runs, or with NULL its default again. A new number, colour
// or string of the same type compiles nothing, unless the script needs it to be constant.
vplang_status vplang_set(vplang_instance *instance, int port, vplang_value *value, vplang_error **error);
// As vplang_set, but the code is compiled for this very value, and may be faster for it.
vplang_status vplang_fix(vplang_instance *instance, int port, vplang_value *value, vplang_error **error);
// These two are the quickest way through for images on the host: a run converts them a few rows at a time,
// together with the blocks that read and write those rows.
// As vplang_set of vplang_image, but each run reads the memory, which must stay as it is until the port has
// another value or the instance is reset. A port that is declared an array takes a copy at once, in one pass.
vplang_status vplang_lend(vplang_instance *instance, int port, const vplang_view *view, vplang_error **error);
// Has vplang_run ask where each RGB output image goes, and write it there rather than keep it for
// vplang_output. `target` fills in a view of that size, of host memory that overlaps none that is lent, or
// returns false to stop the run. It may be NULL.
void vplang_set_target(vplang_instance *instance,
                       bool (*target)(void *user, int port, const vplang_type *type, vplang_view *view),
                       void *user);
// The same two for YUV images. A code in lent planes that is too large for its depth is taken as the largest.
vplang_status vplang_lend_yuv(vplang_instance *instance, int port, const vplang_view *planes, int count,
                              const vplang_tags *tags, vplang_error **error);
// `target` fills in planes as for vplang_read_yuv, and leaves zeroed those that it does not want. `origins`
// has for each the input whose same plane it is, to the bit, or else -1.
typedef bool vplang_yuv_target(void *user, int port, const vplang_type *type, const int origins[4],
                               vplang_view planes[4]);
void vplang_set_yuv_target(vplang_instance *instance, vplang_yuv_target *target, void *user);
// FRAME and TIME for vplang_run. They start at 0.
void vplang_set_time(vplang_instance *instance, int64_t frame, double seconds);
// Takes what the script prints, as whole lines with no NUL, and returns false to stop the run. Without a
// printer they are dropped.
void vplang_set_printer(vplang_instance *instance, bool (*print)(void *user, const char *text, size_t size),
                        void *user);

// Checks the script for the values that it has now. Running does so too.
vplang_status vplang_prepare(vplang_instance *instance, vplang_error **error);
// After that: its warnings, ready to show, or "". Borrowed until the instance is prepared or reset again.
const char *vplang_warnings(const vplang_instance *instance);
// Likewise: the type of an output, without its sizes; and whether a parameter is compiled in.
vplang_type vplang_output_type(const vplang_instance *instance, int port);
bool vplang_is_constant(const vplang_instance *instance, int port);

// Runs it once, with no history from earlier runs.
vplang_status vplang_run(vplang_instance *instance, vplang_error **error);
// What the latest run or step gave to this port, or NULL. Borrowed until the next one, or a reset. After a
// step, a table has the rows that were added since the step before.
vplang_value *vplang_output(const vplang_instance *instance, int port);
// Makes the run or step that is under way, and all others until a reset, end soon with VPLANG_CANCELLED. Any
// thread may call it, and so may a signal handler.
void vplang_cancel(vplang_instance *instance);

// Streams: frames with history. Feed each input that is a video its first frame, and set the others. Then
// step, and feed again, until the end or a reset. Parameters of an entry that takes images may change between
// steps.

// What a script reads as `.fps` of the inputs that get their first frames after this. It is 25 after a reset.
vplang_status vplang_set_rate(vplang_instance *instance, double fps, vplang_error **error);
// Hands over the next frame of an input and its time, in place of any that has not been taken; NULL ends the
// input. Later frames must be like the first in depth, in alpha, and in being RGB or YUV.
vplang_status vplang_feed(vplang_instance *instance, int port, vplang_value *image, double seconds,
                          vplang_error **error);
// VPLANG_OK: a frame is done, and has its outputs. VPLANG_HUNGRY: feed the input in `*hungry`, unless that is
// NULL, and step again. VPLANG_END: the outputs are those that come after the last frame.
vplang_status vplang_step(vplang_instance *instance, int *hungry, vplang_error **error);

// Clips: streams that can be read in any order, as an editor's or a frame server's can.

// The number of frames of the inputs that get their first frames after this; 0, as after a reset, for a
// stream that is read once. A clip is fed frame 0 first, and then whichever frame a step asks for. Its frames
// are evenly spaced, and `seconds` is ignored.
vplang_status vplang_set_length(vplang_instance *instance, int64_t frames, vplang_error **error);
// After VPLANG_HUNGRY: the number of the frame to feed.
int64_t vplang_wanted(const vplang_instance *instance);
// Before the first step: the first frame to give. It has the pixels that a whole run would give it.
vplang_status vplang_seek(vplang_instance *instance, int64_t frame, vplang_error **error);

// Which frames of its inputs a frame of the output depends on.
typedef struct {
    bool alone;            // only its own, so vplang_run with vplang_set_time gives the same
    int64_t before, after; // at most so many on each side; INT64_MAX for all earlier ones
    bool indexes;          // and any that the script picks by number
    bool timed;            // it reads TIME
    bool retimes;          // the output has a timeline of its own
} vplang_reach;

// Once the inputs have their first frames and the instance is prepared.
vplang_reach vplang_reach_of(const vplang_instance *instance);
// Once a step has given this output a frame: how many it has in all, or 0 if that is unknown; and their rate.
int64_t vplang_output_length(const vplang_instance *instance, int port, double *fps);

#ifdef __cplusplus
}
#endif

#endif
