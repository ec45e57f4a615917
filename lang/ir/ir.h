// The one typed IR: nested regions of instructions. Each value is computed once and seen by what follows it
// in its region; everything else passes through variables. Functions are inlined, and a colour or an image is
// several variables.
#ifndef VPI_LANG_IR_IR_H
#define VPI_LANG_IR_IR_H

#include "lang/dtype.h"
#include "lang/ir/ops.h"
#include "lang/ir/port.h"
#include "lang/prelude/abi.h"
#include "lang/syntax/source.h"

#include <stdbool.h>

// An element of a script's list is a list too: of its planes, and then of arrays of its border and its tags.
enum { BUNDLE_NOTES = 4, BUNDLE_TAGS };

// Bounds on a value: `lo` and `hi` for an integer, the rest for a float.
typedef struct {
    int64_t lo, hi;
    float least, most;
    bool nan;
} Range;

enum { TABLE_CELLS = 256 };

// What is known of a buffer that holds a value for each byte.
typedef struct {
    Range range;
    const Scalar *cells; // when they are constants: the buffer is then never made, and kernels hold a copy
} ByteTable;

// Why a pass made a variable, for --explain.
typedef enum { PURPOSE_NONE, PURPOSE_GUESS, PURPOSE_LAST_VALUE } Purpose;

typedef struct Var {
    int id;
    const char *name; // the script's, for messages, and to match state when a script is reloaded
    IrType type;
    CellType cell;
    int part;              // which of the variables that stand for that name it is
    bool history;          // carries a past frame, and belongs to its frame block alone
    bool unclamped;        // its LEVELs may be any floats
    bool snapshot;         // what a buffer held when a block began
    bool float_sum;        // doubles that a block's floats are added to, in any order; see pass_float_sums
    Dtype narrow;          // of a buffer of integers that wrap to under 32 bits as they are loaded
    Range assigned_so_far; // for lowering, which bounds history by it
    Purpose purpose;
    const ByteTable *table;
} Var;
typedef VECTOR(Var *) VarList;

typedef struct Instr Instr;
typedef VECTOR(Instr *) InstrList;
typedef struct Kernel Kernel;

typedef struct {
    Instr *first, *last;
    Instr *owner; // NULL at the top
} Region;

typedef enum { WALK_FOR, WALK_RANGE, WALK_PIXEL, WALK_BOX, WALK_CELL, WALK_FRAME } WalkKind;
extern const char *const walk_names[];

// How much a block's share of the GPU matters. Merged blocks take the share that has the firmer claim.
typedef enum { CLAIM_FIRM, CLAIM_WEAK, CLAIM_NONE } Claim;

// What a LOOP, a BLOCK or FRAMES has beyond other instructions.
typedef struct {
    WalkKind kind;
    int rank;
    Instr *iv[4];
    int64_t trips; // the product of a block's counts, where only that is known; otherwise 0
    Claim claim;
    uint64_t *live_in, *live_out; // variables that the body, and what follows, may read before writing
    Kernel *kernel;               // NULL where the evaluator runs it
    const char *hosted;           // why a block has no kernel
    // For FRAMES: what passes from frame to frame, the instructions of the body between which it is in use,
    // and what a JOIN takes.
    VarList carried, delivered;
    Instr *first_carrying, *last_carrying;
    bool joined;
    bool short_side[4]; // the count was checked against LIMIT_VECTOR_SIDE
} Loop;

// One stage of one pipe over streams. Stages of a pipe take turns, so their prints interleave.
typedef struct Turn {
    const void *pipe;
    const struct Turn *outer;
} Turn;

enum {
    FLAG_SNAPSHOT = 1 << 0,  // LOAD, COPY: sees the buffer as it was when the outermost block began
    FLAG_SAFE = 1 << 1,      // LOAD: stays inside the buffer wherever it is moved
    FLAG_BARE = 1 << 2,      // NEW: every cell is stored before any is read
    FLAG_COVERS = 1 << 3,    // LOAD, STORE: of a unit that walks the whole buffer; no other STORE reaches it
    FLAG_MOVE = 1 << 4,      // COPY, GIVE: the last use of `from`
    FLAG_DRAWING = 1 << 5,   // SCOPE: a call of a drawing function
    FLAG_DISTINCT = 1 << 6,  // BLOCK: no two iterations store to one cell, unless they store the same
    FLAG_INTERIOR = 1 << 7,  // INSIDE, EDGE: the index is in range throughout the kernel's interior
    FLAG_LATE = 1 << 8,      // FOLD: the variable is the second operand, which matters for NaN and for zeros
    FLAG_SAME_SIZE = 1 << 9, // PORT: its frames have the size of the clock's
    FLAG_RARE = 1 << 10,     // IF: seldom taken, and has no other side
    FLAG_RULE = 1 << 11,     // an input of a kernel that is a border rule there
    FLAG_BY_ROW = 1 << 12,   // with FLAG_INTERIOR: the index follows the block's rows, not its columns
    FLAG_ROLLED = 1 << 13,   // BLOCK: is not to be unrolled yet
    FLAG_ORDERED = 1 << 14,  // OFFER: a variable that carries from frame to frame is used before it
    FLAG_CIRCULAR = 1 << 15, // OFFER: and such a one is set after it
    FLAG_RANGED = 1 << 16,   // ARGUMENT: of a parameter that has a range
    FLAG_TUNED = 1 << 17,    // IF, SCOPE: such a parameter decides which of the kernels in it run
    FLAG_RERUN = 1 << 18,    // BLOCK: runs only when a parallel copy has guessed wrong; see pass_privatise
    FLAG_JAMMED = 1 << 19,   // BLOCK: an iteration runs several of the script's; see pass_jam
    FLAG_UNROLL = 1 << 20,   // BLOCK: is to be unrolled, though it has a block inside; see pass_fuse
};

enum { BLOCK_SHARE = 4, BLOCK_ARGUMENTS = 5 };

struct Instr {
    Op op, fold;
    IrType type;
    unsigned flags;
    int id; // in order of creation, until ir_number makes it a place in the evaluator's table
    int count;
    Instr **args;
    Scalar imm;
    Var *var, *from;
    union {
        Instr *target;  // what an EXIT, an IV, a JOIN or a KEEP belongs to
        Instr *precise; // of a float that the script spells, its double
    };
    Region *body, *other;
    Loop *loop;
    const Turn *turn;
    Span span;
    Range range;
    Region *parent;
    Instr *prev, *next;
};

typedef struct {
    Span span;
    WalkKind kind;
    bool nested, fused;
    bool implied; // no text spells it, so it is not missed once it is gone
} SourceBlock;

typedef struct {
    Arena *arena;
    Region *top;
    VarList vars;
    PortList inputs, outputs; // the outputs that have cells or rows
    VECTOR(Result) results;
    VECTOR(Parameter) parameters;
    VECTOR(SourceBlock) blocks;
    VECTOR(Kernel *) kernels;
    InstrList constants; // set by ir_number
    int value_count;     // the ids that have been given out
    int string_slots;
    bool unclamped;     // some variable is, so those that passes make may be too
    bool for_gpu;       // its passes were those for a GPU
    bool indexes;       // frames are read by their numbers
    bool retimes;       // it makes a stream with a timeline of its own from another
    int64_t look_ahead; // how many later frames the blocks read, in all
    int64_t look_back;  // frames before the first wanted one that affect it; INT64_MAX for all
} Program;

// The length of a stream that never ends. A double holds each frame's number.
#define ENDLESS_FRAMES (INT64_C(1) << 53)
// Sums and shares of it, as edits make them, are no nearer to an end.
static inline bool length_is_endless(int64_t frames) {
    return frames >= ENDLESS_FRAMES >> 10;
}

// The `look_back` of a block whose history waits while frames skip it, and so may be of any age.
#define LOOK_BACK_UNKNOWN (INT64_MAX - 1)

// NOLINTBEGIN(bugprone-macro-parentheses): `instr` is declared
#define EACH_INSTR(instr, region) \
    for (Instr *instr = (region) ? (region)->first : NULL; instr; instr = instr->next)
// Everything in the region, depth first. The loop's body must not remove the current instruction.
#define EACH_NESTED(instr, region) \
    for (Instr *instr = (region)->first; instr; instr = ir_next_nested(instr, region))
// Everything but what is inside the script's blocks.
#define EACH_OUTSIDE_BLOCKS(instr, program)                                                              \
    for (Instr *instr = (program)->top->first; instr; instr = ir_is_block(instr)                         \
                                                                  ? ir_next_after(instr, (program)->top) \
                                                                  : ir_next_nested(instr, (program)->top))
// NOLINTEND(bugprone-macro-parentheses)

Program *ir_program(Arena *arena);
// The one whose name stands there, or NULL.
const Parameter *ir_parameter(const Program *program, Span declared);
Var *ir_var(Program *program, const char *name, IrType type, CellType cell);
Region *ir_region(Program *program, Instr *owner);
// With room for `count` arguments, and in no region yet.
Instr *ir_instr(Program *program, Op op, IrType type, int count, Span span);
// Before `before`, or at the end when that is NULL.
void ir_insert(Region *region, Instr *before, Instr *instr);
void ir_remove(Instr *instr);
// Puts the instructions of `region` where `instr` is, and removes it.
void ir_splice(Instr *instr, Region *region);
// Puts the block's body in the region, as ir_insert would, and removes the block. Its counters need
// replacing.
void ir_move_body(Instr *block, Region *region, Instr *before);
// In `first`, which may be NULL, and all that follows it in `top`.
void ir_replace_uses(Instr *first, const Region *top, const Instr *old, Instr *value);
Instr *ir_next_nested(const Instr *instr, const Region *top);
// The next one that is not inside `instr`.
Instr *ir_next_after(const Instr *instr, const Region *top);
// Whether the value is computed inside `root`, or counts its iterations.
bool ir_within(const Instr *value, const Instr *root);
bool ir_contains(const Region *region, Op op);
// Whether it, or anything inside it, reads or writes the variable.
bool ir_mentions(const Instr *instr, const Var *var);
// The instruction that has the value as an operand, if it is used just once in the region. Uses inside
// `apart`, which may be NULL, do not count.
Instr *ir_only_user(const Region *region, const Instr *value, const Instr *apart);
// Whether an EXIT in `instr`, or `instr` itself, leads out of it.
bool ir_escapes(const Instr *instr);
// Whether a block of the script, rather than a `for`, is this instruction or is around it.
bool ir_is_block(const Instr *instr);
bool ir_in_block(const Instr *instr);
bool ir_has_blocks(const Instr *loop);
// For --explain.
void ir_note_fused(Program *program, const Instr *block);
void ir_note_collapsed(Program *program, const Instr *loop);
// Gives each value its place in the evaluator's table.
void ir_number(Program *program);

int cell_bytes(CellType cell);
IrType cell_value_type(CellType cell);
// Why no buffer can have these sizes, or NULL.
const char *ir_shape_problem(CellType cell, int rank, const int64_t *size);

// The member of a Scalar that holds this type.
static inline char scalar_member(IrType type) {
    return type == TYPE_FLOAT ? 'f' : type == TYPE_DOUBLE ? 'd' : 'i';
}
static inline bool ir_is(const Instr *instr, unsigned flags) {
    return op_info[instr->op].flags & flags;
}
// Whether it does more than compute, change variables and jump.
static inline bool ir_has_effect(const Instr *instr) {
    return ir_is(instr, IS_EFFECT | IS_HOST) && instr->op != OP_EXIT;
}
static inline bool ir_is_int(const Instr *instr, int64_t value) {
    return instr->op == OP_CONST && instr->type == TYPE_INT && instr->imm.i == value;
}
static inline bool ir_same_int(const Instr *a, const Instr *b) {
    return a == b || (a->op == OP_CONST && ir_is_int(b, a->imm.i));
}
static inline bool ir_is_access(const Instr *instr) {
    return instr->op == OP_LOAD || instr->op == OP_STORE || instr->op == OP_UPDATE;
}
// For a LOAD, a STORE or an UPDATE, whose indexes start at argument 1.
static inline int ir_index_count(const Instr *access) {
    return access->count - (access->op == OP_LOAD ? 1 : 2);
}
// For a STORE or an UPDATE.
static inline Instr *ir_stored_value(const Instr *store) {
    return store->args[store->count - 1];
}
static inline Var *ir_buffer(const Instr *access) {
    return access->op == OP_LOAD ? access->from : access->var;
}
// NEIGHBOUR(code, centre, value) is `value`. It tells that this is what `centre` comes to in the iteration of
// the pixel block that is nearest to (dx, dy) from this one. Neither depends on another NEIGHBOUR.
enum { NEIGHBOUR_COLUMNS = 16, NEIGHBOUR_ROWS = 8, NEIGHBOUR_SPAN = 2 * NEIGHBOUR_COLUMNS + 1 };
static inline int neighbour_code(int dx, int dy) {
    return (dy + NEIGHBOUR_ROWS) * NEIGHBOUR_SPAN + dx + NEIGHBOUR_COLUMNS;
}
static inline int neighbour_dx(const Instr *neighbour) {
    return (int)neighbour->args[0]->imm.i % NEIGHBOUR_SPAN - NEIGHBOUR_COLUMNS;
}
static inline int neighbour_dy(const Instr *neighbour) {
    return (int)neighbour->args[0]->imm.i / NEIGHBOUR_SPAN - NEIGHBOUR_ROWS;
}
static inline CellType array_cell_type(bool real, bool wide) {
    return wide ? (real ? CELL_DOUBLE : CELL_LONG) : real ? CELL_FLOAT : CELL_INT;
}
static inline bool var_is_constant(const Var *var) {
    return var->table && var->table->cells;
}
static inline bool var_in(const uint64_t *set, const Var *var) {
    return set[var->id / 64] >> var->id % 64 & 1;
}
// Whether a variable that a frame block carries is used after it. It then sums up only the frames that are
// asked for, where any other is what it would be in a whole run.
static inline bool var_is_total(const Loop *frames, const Var *var) {
    return !var->history && var_in(frames->live_out, var);
}
// Whether each iteration has the variable to itself. Needs liveness.
static inline bool var_is_local(const Loop *loop, const Var *var) {
    return !var_in(loop->live_in, var) && !var_in(loop->live_out, var);
}

#endif
