// From a script's text to a program that the runtime can run.
#ifndef VPI_LANG_COMPILE_H
#define VPI_LANG_COMPILE_H

#include "lang/lower/lower.h"
#include "lang/xfrp/tree.h"

// Holds a script and the program last made from it. Zeroed is empty; it must not be moved.
typedef struct {
    Arena syntax, code;
    Diagnostics diag, parsed; // now, and before any lowering
    const XfrpModule *xfrp;   // NULL for a vp script
    PackedFiles packed;       // where imports come from while it is read, in place of the disk; borrowed
    const Namespace *space;
    const Function *entry; // NULL in a file of functions alone
    LowerOptions options;
    Program *program;
    bool lowered;
    bool converts;  // images may enter and leave a few rows at a time, so kernels should be able to join that
    Text *pass_log; // if not NULL, gets the IR after each pass that changes it
    Text fault;     // a failure that has no place in a script
    const atomic_int *stop; // may be NULL; raising it makes the step that is under way fail
} Script;

// Each of these returns false after a failure, which script_report describes.
bool script_read(Script *script, const char *path);
bool script_from_text(Script *script, const char *name, const char *bytes, size_t size);
// Whether the name ends as an XFRP module's does.
bool script_is_xfrp(const char *path);
// The files decide how the module's ports are served, and are copied. Unless it `runs`, the outputs' files
// may be missing.
bool script_read_xfrp(Script *script, const char *path, XfrpOptions options, const XfrpFile *files,
                      int file_count, bool runs);
// The text is the body of a pixel block, or with `planes` of a block over each YUV plane that they name.
bool script_from_pixel_body(Script *script, const char *text, const char *planes);
// For an empty script, which then uses the tree and the options of `parsed`, and must not outlast it. Several
// such scripts may be compiled at once.
void script_share(Script *script, const Script *parsed);
// Makes a function that the script defines or imports its `main`.
bool script_choose(Script *script, const char *function);
// Takes NAME=VALUE for a parameter of `main`.
bool script_set(Script *script, const char *setting);
// Checks the script for the inputs in its `options`, and makes a program whose ports are known. It replaces
// the program and the messages of an earlier call.
bool script_lower(Script *script);
// Adds an error of the caller's own, such as a port that it cannot serve, and returns false.
bool script_refuse(Script *script, Span span, const char *message);
// Makes that program ready to run: on the evaluator alone, or optimised and with kernels. These run
// anywhere, but `for_gpu` fuses them as suits a GPU.
bool script_prepare(Script *script, bool optimise, bool for_gpu);

// Warnings too.
void script_report(const Script *script, Text *out);
void script_free(Script *script);

#endif
