// The plan for a block or a loop that is compiled: what each variable is to it, and what the runtime must
// pass. The values that it names, other than those inside the kernel, are computed before the kernel starts.
#ifndef VPI_LANG_IR_KERNEL_H
#define VPI_LANG_IR_KERNEL_H

#include "lang/ir/side_table.h"

typedef enum {
    ROLE_READ,      // never written
    ROLE_PRIVATE,   // starts afresh in each iteration
    ROLE_CARRIED,   // passes from one iteration to the next, in a sequential kernel
    ROLE_FOLD,      // a reduction
    ROLE_LAST,      // keeps the last value assigned
    ROLE_BEST,      // an arg-min or an arg-max
    ROLE_COMPANION, // assigned together with its leader, a ROLE_BEST
    ROLE_STORE,     // a buffer in which iterations touch different cells
    ROLE_SCATTER,   // a buffer into whose cells iterations fold
    ROLE_ORDERED,   // touched only by deferred work
} Role;

// Row y of the block touches at most the rows from (y * scale + lo) / divisor to (y * scale + hi) / divisor
// of a buffer, rounded down and then moved by the border rule. Rows are the second dimension of both.
typedef struct {
    Instr *holds; // 0 when the rest cannot be trusted; NULL when nothing is known
    Instr *scale, *divisor, *lo, *hi;
    Instr *border, *count; // the rule and the rows that it keeps to; either may be NULL
} RowReach;

typedef struct {
    int64_t index;
    Op fold;
} SliceFold;

// How a scatter folds each cell, by its index at `position`, or by the remainder of that if there is a
// period.
typedef struct {
    int position;
    int64_t period;
    VECTOR(SliceFold) slices;
} SlicedFolds;

typedef struct Use {
    Var *var;
    int index; // among the kernel's `uses`
    Role role;
    Op fold; // for ROLE_BEST, LT or LE; CONST for a scatter that has `folds`
    SlicedFolds folds;
    bool late;     // see FLAG_LATE
    bool greatest; // an arg-max
    bool drawn;    // a drawing function stores to it
    const struct Use *leader;
    const struct Use
        *like;       // an earlier buffer that is read at the same places, and may well have the same shape
    InstrList sites; // the instructions that read or write it
    bool written, defined, read;
    bool exposed;    // an iteration may use what was there before it
    Instr *shape;    // for a private buffer: a NEW, or a COPY of a shared buffer, that gives its size
    int stack_cells; // of a small private array of fixed size; 0 for one in scratch memory
    Range range;     // of all that a number holds; intervals_find sets these two
    bool speculated; // that range is a guess, which the code must check
    RowReach rows;
    Instr *covered[4]; // every cell with indexes below these is stored, and none is read; or NULL
    bool ring;         // on a CPU, the second index of each access is masked with SLOT_RING
    int slot;          // its first argument, or -1
    int result;        // its value's place among the results, with its flag after it; or -1
} Use;

// A buffer's arguments. Strides are in cells. A private buffer's address is an offset into the scratch
// memory.
enum { SLOT_ADDRESS, SLOT_STRIDES, SLOT_CELLS = 4, SLOT_RING, BUFFER_SLOTS };
// The first arguments are the block's four counts and these; then come the inputs, then the variables.
enum { SLOT_LEFT = 4, SLOT_RIGHT, SLOT_TOP, SLOT_BOTTOM, FIXED_SLOTS };
// Up to this much scratch memory for an iteration, a CPU's thread gets enough for so many at once.
enum { SMALL_SCRATCH = 128 << 10, SCRATCH_LANES = 128 };
// A CPU's loop that may have more than this asks in each whether the run is to stop.
enum { TRIPS_BETWEEN_POLLS = 1 << 17 };
// A late FOLD's flag.
enum { LATE_SOME = 1, LATE_NAN = 2 };

// A kernel that reads what another stores.
typedef struct {
    const Kernel *kernel;
    const char *obstacle; // why the two cannot be fused, as a clause; NULL when they can
} Consumer;

struct Kernel {
    int id;
    Instr *root;
    bool parallel;
    const char *cause;  // what makes a script's block sequential, as a phrase
    const char *advice; // how the script might avoid that, or NULL
    VECTOR(Use *) uses;
    SideTable use_numbers;  // by variable: 1 more than its use's index
    InstrList inputs;       // values from outside
    uint8_t *least_classes; // for each input: a SizeClass that its code serves, whatever value comes first
    InstrList events;       // each DEFER; a record is its number here, then its arguments
    InstrList exits;        // the scopes outside that an EXIT may lead to
    InstrList derived;      // all the values below
    Instr *distinct;        // 0 when iterations may collide after all, and must run in order
    Instr *interior[4];     // from SLOT_LEFT on: where FLAG_INTERIOR holds; NULL when nothing has that flag
    SideTable values;       // its counters, inputs and own instructions; see number_of
    int slot_count, result_count, record_size;
    int64_t weight; // a guess at the operations in one iteration
    bool loops;     // has loops inside
    bool wide;      // computes with doubles or 64-bit cells, other than to add up floats
    bool queued;    // its launches wait, to be fused with their neighbours
    VECTOR(Consumer) consumers;
};

enum { GUESSED_TRIPS = 32, MAX_WEIGHT = 1 << 30 };

// For a kernel's `weight`, and at most MAX_WEIGHT.
static inline int64_t loop_guessed_trips(const Instr *loop) {
    int64_t trips = loop->op == OP_BLOCK ? 1 : GUESSED_TRIPS;
    for (int d = 0; loop->op == OP_BLOCK && d < loop->loop->rank; d++) {
        const Instr *count = loop->args[d];
        trips *= count->op == OP_CONST && count->imm.i >= 0 && count->imm.i < MAX_WEIGHT ? count->imm.i
                                                                                         : GUESSED_TRIPS;
        if (trips > MAX_WEIGHT) trips = MAX_WEIGHT;
    }
    return trips;
}

// Whether queued launches must run before the evaluator does this. Loads and stores depend on their buffer.
static inline bool needs_whole_buffers(const Instr *instr) {
    switch (instr->op) {
    case OP_DROP:
    case OP_SIZE:
    case OP_SAME:
    case OP_KEEP:
    case OP_PUT:
    case OP_PICK:
    case OP_FORMAT:
    case OP_INPUT:
    case OP_ARGUMENT:
    case OP_RESULT:
    case OP_GIVE:
    case OP_TAKE:
    case OP_TAGS:
    case OP_FRAME:
    case OP_TIME:
    case OP_MOUSE:
    case OP_SAY: return false;
    default: return ir_is(instr, IS_HOST);
    }
}

// A kernel's `values` hold each one's number times VALUE_STEP, with these added.
enum { VALUE_OWN = 1, VALUE_VARIES_IN_ROW = 2, VALUE_FROM_CELLS = 4, VALUE_STEP = 8 };

static inline bool kernel_has(const Kernel *kernel, const Instr *value) {
    return side_get(&kernel->values, value);
}
// From 0, in the order of the code.
static inline int number_of(const Kernel *kernel, const Instr *value) {
    return side_get(&kernel->values, value) / VALUE_STEP;
}
static inline bool fixed_in_row(const Kernel *kernel, const Instr *value) {
    return !(side_get(&kernel->values, value) & VALUE_VARIES_IN_ROW);
}
static inline bool comes_from_cells(const Kernel *kernel, const Instr *value) {
    return side_get(&kernel->values, value) & VALUE_FROM_CELLS;
}

// Whether a launch passes it the evaluator's buffer.
static inline bool is_shared_buffer(const Use *use) {
    return use->var->type == TYPE_BUFFER && use->slot >= 0 && use->role != ROLE_PRIVATE;
}

// Whether it is an iteration's own array, and too large for the stack.
static inline bool use_needs_scratch(const Use *use) {
    return use->role == ROLE_PRIVATE && use->var->type == TYPE_BUFFER && !use->stack_cells;
}
// In cells, for an array that has `stack_cells`.
static inline int64_t use_stack_stride(const Use *use, int dimension) {
    int64_t stride = 1;
    for (int d = 0; d < dimension && d < use->shape->count; d++) stride *= use->shape->args[d]->imm.i;
    return stride;
}
static inline bool use_only_stores(const Use *use) {
    for (int k = 0; k < use->sites.count; k++)
        if (use->sites.items[k]->op != OP_STORE) return false;
    return true;
}

// These two are for a variable that the kernel uses.
static inline int use_index(const Kernel *kernel, const Var *var) {
    return side_get(&kernel->use_numbers, var) - 1;
}
static inline Use *use_of(const Kernel *kernel, const Var *var) {
    return kernel->uses.items[use_index(kernel, var)];
}

// The next instruction of the kernel's own code, which leaves out deferred work.
static inline Instr *kernel_next(const Kernel *kernel, const Instr *instr) {
    return instr->op == OP_DEFER ? ir_next_after(instr, kernel->root->body)
                                 : ir_next_nested(instr, kernel->root->body);
}
// NOLINTBEGIN(bugprone-macro-parentheses): `instr` is declared
#define EACH_COMPILED(instr, kernel) \
    for (Instr *instr = (kernel)->root->body->first; instr; instr = kernel_next(kernel, instr))
// NOLINTEND(bugprone-macro-parentheses)

#endif
