// What the parts of the REPL share.
#ifndef VPI_REPL_SESSION_SESSION_H
#define VPI_REPL_SESSION_SESSION_H

#include "lang/compile.h"
#include "repl/interrupts.h"
#include "repl/repl.h"
#include "repl/session/state.h"
#include "repl/terminal.h"

typedef struct {
    JobOptions options;
    const JobConsole *console;
    OptionSetter *set_option;
    Interrupts *interrupts;
    vplang_context *context;
    UndoStack undo;
    jmp_buf full;
    Arena scratch, settings; // for one entry, and for the session
    Script *working;         // what is being compiled or run
    Script *latest;          // the last entry that had a block
    Text reply;              // is written when the entry ends, or before anything else is
    Text previous;           // the last code that was entered
    PictureMode pictures;
    int number; // of the entry
    bool failed, leaving;
    const char *command, *usage; // of the latest command
    bool interrupted;            // the last entry was
    // For `stepping` from frame to frame. They go when a variable changes in any other way.
    Checkpoints *checkpoints;
    Text checkpointed; // the program that they are of
    bool stepping;
    // While `timing`, a program is run again and again. All in seconds.
    bool timing;
    double took, first_result, best_repeat;
    int repeats;
} Session;

// session.c
bool session_open(Session *session, Error *error);
void session_close(Session *session);
typedef bool Action(Session *session, const char *text);
// Whatever the action changes is kept, as one thing to undo, only if it succeeds.
bool session_do(Session *session, Action *action, const char *text);
void session_say(Session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
void session_flush(Session *session);
// These two always return false.
bool session_fail(Session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool session_fail_script(Session *session);
// Shows the warnings and errors of the working script.
void session_report(Session *session);
// Replaces the working script by an empty one.
Script *session_script(Session *session);

// definitions.c
// The working script, with a namespace of all the definitions, and the names of the functions that it sees.
typedef struct {
    Script *script;
    AstFile *file;
    Table functions;
} LoadedDefinitions;
// Errors are left in the script.
bool definitions_load(Session *session, LoadedDefinitions *loaded);
// As that, but only the definitions that the text can reach are parsed; with NULL, only the imports.
bool definitions_load_for(Session *session, LoadedDefinitions *loaded, const Source *text);
// As definitions_load, for some definitions, in a script that may hold other namespaces already.
Namespace *definitions_namespace(LoadedDefinitions *loaded, Defined *const *definitions, int count);
// Adds those of a parsed text to the draft, and checks them.
bool definitions_add(Session *session, const AstFile *file);
// Leaves only what the mentions need for the lowering to check, and notes it in the step unless that is NULL.
// Returns whether any of it reads FRAME or TIME.
bool definitions_select(Session *session, LoadedDefinitions *loaded, MentionList mentions, Step *step);

// entry.c
bool entry_evaluate(Session *session, const char *text);
bool entry_load(Session *session, const char *path);
// Compiles the statements as the latest, without running them.
bool entry_compile(Session *session, const char *text);

// chain.c
typedef struct {
    VECTOR(const char *) files; // for the script's inputs
    bool streaming;             // `main` takes whole streams, rather than running for each frame
} Chain;
// Makes the working script one that computes the targets from their files; a target without a name only asks
// for its maker. The clock is the oldest video that has this frame. Only the last step prints, if it is
// `prints`.
bool chain_steps(Session *session, const Variable *targets, int count, int64_t frame, bool prints,
                 Chain *chain);

// compute.c
// Runs the working script, which is lowered, on these values, and assigns what it makes for the step.
bool compute_step(Session *session, Step *step, const Variable *inputs);
// Computes the variables again from their files, at the draft's position, and assigns them. With `prints`,
// the last step prints.
bool compute_again(Session *session, const Variable *variables, int count, bool prints);
// Computes the variable on every frame, and changes nothing. `take` is as for instance_receive; a table comes
// once, with all its rows.
bool compute_each_frame(Session *session, const Variable *variable,
                        bool (*take)(void *user, int port, vplang_value *value), void *user);
// The options of a job that computes the variable, whose files have room for one output.
bool compute_job(Session *session, const Variable *variable, JobOptions *job);

// show.c
void show_summary(Session *session, const Variable *variable);
// `other` may be NULL.
bool show_values(Session *session, const Variable *variable, const Variable *other);
bool show_histogram(Session *session, const Variable *variable);

#endif
