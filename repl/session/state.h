// What a session knows. A State never changes once it is committed, so undoing is dropping the latest.
// Each variable remembers the step that made it, and each step its inputs; that is all it takes to
// compute the variable again for another frame. What no state leads to is freed.
#ifndef VPI_REPL_SESSION_STATE_H
#define VPI_REPL_SESSION_STATE_H

#include "lang/syntax/mentions.h"
#include "rt/api/host.h"

enum { UNDO_DEPTH = 20 };

// Text, with the places of its names in rising order.
typedef struct {
    const char *text;
    Mention *mentions; // their spans have no source
    int count;
} Fragment;

Fragment fragment_make(Arena *arena, const char *text, MentionList mentions);

typedef struct Defined {
    Arena arena; // it lives in this itself
    struct Defined *older;
    bool marked; // while state.c follows what leads to what
    ItemKind kind;
    const char *name; // an import's is its text
    Fragment source;
    uint32_t name_offset;
    const char *origin; // a file or an entry, as messages show it
    int line;
} Defined;

typedef struct Step Step;

typedef struct {
    const char *name;
    vplang_type type;
    Dtype dtype;         // of a step's input: the cells that it keeps, as if it were declared there
    vplang_value *value; // on the host; NULL in a step's lists
    Step *maker;
    bool moving; // it differs from frame to frame
} Variable;

// The statements of one entry, or the opening of a file.
struct Step {
    Arena arena; // it lives in this itself
    Step *older;
    bool marked; // while state.c follows what leads to what
    const char *path;
    int64_t frames; // an estimate for that file, or 0
    Binding opened; // the type that it was opened as, with no name
    Stmt *body;
    Fragment source;     // the same as text, for :export
    const char *literal; // when the text only gives a variable this number
    Variable *inputs, *outputs;
    Defined **definitions; // all that it used, as they then were
    int input_count, output_count, definition_count;
    bool framed;    // it runs for each frame
    bool streaming; // it takes or makes whole streams
};

// Another number in place of a step's literal.
typedef struct {
    Step *step;
    const char *literal;
} Tuning;

typedef struct State {
    Arena arena;
    struct State *older;
    VECTOR(Defined *) definitions;
    VECTOR(Variable) variables; // the latest last
    VECTOR(Tuning) tunings;
    FrameTime position;
} State;

// Zeroed, with `on_full` set, is empty until the first undo_begin.
typedef struct {
    jmp_buf *on_full;
    State *state; // the draft, between undo_begin and undo_end
    Defined *definitions;
    Step *steps;  // the latest first
    Step *pinned; // is kept although no state leads to it
    bool changed;
    bool amends; // the change is too slight to be undone by itself
} UndoStack;

void undo_begin(UndoStack *undo);
// Keeps the draft if it is wanted and has `changed`.
void undo_end(UndoStack *undo, bool keep);
// Drops the state before the draft, and the draft. False when there is nothing to undo.
bool undo_step_back(UndoStack *undo);
void undo_free(UndoStack *undo);

Defined *undo_new_definition(UndoStack *undo);
Step *undo_new_step(UndoStack *undo);
// These change the draft. Each replaces what has the same name.
void undo_define(UndoStack *undo, Defined *definition);
// Copies the name, and shares the value.
void undo_assign(UndoStack *undo, const Variable *variable);
void undo_forget(UndoStack *undo, const char *name);
void undo_tune(UndoStack *undo, Step *step, const char *literal);

static inline bool variable_is_picture(const Variable *variable) {
    return variable->type.kind == VPLANG_IMAGE || variable->type.kind == VPLANG_ARRAY;
}
static inline bool variable_is_video(const Variable *variable) {
    return variable->moving && variable->type.kind == VPLANG_IMAGE;
}

Variable *state_variable(const State *state, const char *name);
Defined *state_definition(const State *state, ItemKind kind, const char *name);
const char *state_literal(const State *state, const Step *step);
// The latest image or array, or NULL.
Variable *state_picture(const State *state);
typedef VECTOR(const Step *) StepList;
// The steps that these variables come from, the oldest first.
StepList undo_dependencies(const UndoStack *undo, Arena *arena, const Variable *variables, int count);

#endif
