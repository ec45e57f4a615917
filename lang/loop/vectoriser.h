// What the files of the vectoriser share. It runs neighbouring iterations of a block's first dimension in the
// lanes of vectors, whatever loops and branches are inside.
//
// A trip of the loop does as many iterations as a vector has lanes of the `narrowest` size, `unroll` times.
// A value of wider lanes takes several vectors, its parts, and its iterations are dealt out to them in turn.
// With bytes as the narrowest, part 0 of a 16-bit value has the even iterations and part 1 the odd ones. So a
// mask or a shift widens a value, and no lane crosses the vector.
#ifndef VPI_LANG_LOOP_VECTORISER_H
#define VPI_LANG_LOOP_VECTORISER_H

#include "lang/loop/intervals.h"
#include "lang/loop/loop.h"

enum { MOST_PARTS = 16, MOST_ATOMS = 6 };

// From one lane to the next a value stays the same, grows by a constant, or does anything.
typedef enum { UNIFORM, LINEAR, VARYING } Variation;

// step * x + offset + the sum of scale * atom, where atoms are uniform.
typedef struct {
    const Instr *atom[MOST_ATOMS];
    int64_t scale[MOST_ATOMS], step, offset;
    int count;
} LaneForm;

// A number or a mask in all its parts.
typedef struct {
    Node *part[MOST_PARTS];
} Parts;

typedef struct LoadWindow LoadWindow;
typedef struct Transposed Transposed;

// What is known of an instruction, and what has been made of it.
typedef struct {
    Variation variation;
    LaneForm form;
    int users;
    bool certain; // an INSIDE or an EDGE whose index is in range, in the interior
    bool waits;   // a LOAD that is made when it is first asked for
    bool masked;  // a SCOPE that lanes leave at different times
    bool leaves;  // some lanes may leave it for a scope outside
    Body *home;
    Node *scalar; // a uniform value, or the node of a SCOPE
    Parts *made[2]
               [4]; // as a number and as a mask, by the size of a lane; a masked scope's lanes are made[1][0]
    LoadWindow *window;
    const Instr *partner;  // a gather whose word holds this LOAD too; the STORE that makes this one
    const Instr *follower; // the LOAD that has this one as its partner
    Transposed *tile;
} Fact;

typedef struct {
    bool varies;
    LaneType type;
    bool paired;  // see add_pairs in variables.c
    Parts held;   // variables of the loop IR; only the first, for a uniform one
    Parts totals; // of a reduction: what the finished trips of this row came to
} VarFact;

typedef struct {
    Nest *nest;
    const Kernel *kernel;
    Fact *facts;   // by number
    VarFact *vars; // by use
    bool interior; // FLAG_INTERIOR holds along the row
    int mask_bytes;
    const Parts *mask; // the lanes that are running; NULL for all
    Node *column;      // of the first lane
    Node *first;       // a column that is a whole number of trips before that, and changes less often
    Node *lanes;       // how many there are
    Node *bail_out;    // a scope whose end runs this trip's iterations one by one instead
    const Body *trip;
    int bail_outs, commits, depth;
    bool ordered; // it also bails out for work that must be in order, which is less rare
    bool divergent_loop, transposes, has_privates;
    Node *unchecked; // the bits of the cells that are speculated to be small, and have not yet been checked
    const Var *gathered, *scattered;
    int carried; // vectors that pass from one trip of an inner loop to the next
} Vectoriser;

static inline Fact *fact_of(const Vectoriser *v, const Instr *value) {
    return &v->facts[number_of(value)];
}
static inline Variation variation_of(const Vectoriser *v, const Instr *value) {
    return value->op == OP_CONST ? UNIFORM : fact_of(v, value)->variation;
}
static inline int part_count(const Vectoriser *v, int bytes) {
    return v->nest->unroll * bytes / v->nest->narrowest;
}
static inline void vectoriser_refuse(const Vectoriser *v, const char *obstacle) {
    if (!v->nest->obstacle) v->nest->obstacle = obstacle;
}

// variation.c
void variation_find(Vectoriser *v);
LaneForm form_of(const Vectoriser *v, const Instr *value);
// Whether they differ by a constant.
bool forms_parallel(const LaneForm *a, const LaneForm *b);

// lanes.c: vector operations, and changes of a lane's size.
Node *vector_op(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b);
Node *vector_op3(const Vectoriser *v, VectorOp op, LaneType type, Node *a, Node *b, Node *c);
// Not yet in any body.
Node vector_model(VectorOp op, LaneType type, int position, Node *const *args);
Node *vector_bits(const Vectoriser *v, VectorOp op, Node *a, Node *b);
Node *vector_shift(const Vectoriser *v, VectorOp op, LaneType type, Node *a, int64_t count);
Node *vector_splat(const Vectoriser *v, int bytes, Node *scalar);
Node *vector_int(const Vectoriser *v, int bytes, int64_t value);
Node *vector_float(const Vectoriser *v, float value);
// Field `index` of each lane of `bytes`, of which only the first `filled` bytes are not 0.
Node *vector_field(const Vectoriser *v, Node *word, int bytes, int filled, LaneType field, int index);
// A scalar: whether a bit is set in any part.
Node *vector_any(const Vectoriser *v, const Parts *parts, int bytes);
// The narrowest that holds the range, and is allowed.
LaneType type_for(const Vectoriser *v, Range range, int least_bytes);
LaneType type_of(const Vectoriser *v, const Instr *value);

// Where a conversion gets its parts.
typedef struct LaneSource {
    Node *(*part)(Vectoriser *v, const struct LaneSource *source, int part);
    const void *context;
    int bytes;
    bool mask;
    Range range;
} LaneSource;
LaneSource lane_source_of(const Parts *parts, int bytes, bool mask, Range range);
Node *lanes_convert(Vectoriser *v, const LaneSource *from, int bytes, int part);

// values.c: pure operations, made when they are first asked for.
VectorOp vector_op_for(Op op);
Node *value_slot(const Vectoriser *v, int slot, IrType type);
Node *value_scalar(Vectoriser *v, const Instr *value);
// The low `bytes` of each lane's value.
Node *value_lanes(Vectoriser *v, const Instr *value, int bytes, int part);
// Where it is not 0.
Node *value_mask(Vectoriser *v, const Instr *value, int bytes, int part);
// The form in the first lane, less its offset.
Node *value_origin(Vectoriser *v, const LaneForm *form);
// Gives a value that cannot wait its parts, in lanes of its own type.
void value_define(Vectoriser *v, const Instr *value, const Parts *parts);

// division.c
int division_bytes(const Vectoriser *v, const Instr *instr);
Node *division_lanes(Vectoriser *v, const Instr *instr, int bytes, int part);

// idioms.c: the size of the lanes in which a value has a better form than its own operation's, or 0.
int idiom_bytes(Vectoriser *v, const Instr *value, int bytes);
Node *idiom_lanes(Vectoriser *v, const Instr *value, int bytes, int part);

// weighted.c: likewise.
int weighted_bytes(Vectoriser *v, const Instr *value, int bytes);
Node *weighted_lanes(Vectoriser *v, const Instr *value, int bytes, int part);

// powers.c
Node *near_power_lanes(Vectoriser *v, const Instr *power, Node *x);

// An access's guard: the part of it that is uniform, or NULL, and what varies.
typedef struct {
    Node *uniform;
    const Instr *size; // where the column must be inside this
    bool irregular;    // where anything else varies
} Guard;

// addresses.c. With `made`, the guard's uniform part is worked out.
Guard address_guard(Vectoriser *v, const Instr *access, bool made);
// Whether only the column can vary.
bool address_in_one_row(const Vectoriser *v, const Instr *access);
bool address_same_rows(const Instr *a, const Instr *b);
// Whether some lanes may have a cell where others have none; with `running`, or may not run.
bool address_has_holes(Vectoriser *v, const Instr *access, bool running);
// Without a border rule that has no effect.
const Instr *address_index(const Vectoriser *v, const Instr *access, int dimension);
Node *address_plus_cells(const Vectoriser *v, const Var *buffer, Node *address, Node *cells);
// With the uniform indexes from `first` on; the buffer's start where a guard is given and fails.
Node *address_of_row(Vectoriser *v, const Instr *access, int first, Node *guard);
Node *address_of_cell(Vectoriser *v, const Instr *access, Node *row, const LaneForm *column);
Node *address_stride(const Vectoriser *v, const Var *buffer, int dimension);
// What an index is masked with, or NULL.
Node *address_ring(const Vectoriser *v, const Var *buffer, int dimension);
// What the other indexes add, in cells and in 32-bit lanes. Where every lane's cell is there, constants may
// move to `row` instead, so that neighbours share their offsets.
Node *address_offsets(Vectoriser *v, const Instr *access, Node **row, int part);
// Where the guard holds, and with `running` the lane runs; NULL for everywhere.
Node *address_mask(Vectoriser *v, const Instr *access, bool running, int part);

// loads.c. An UPDATE counts as a load too.
static inline bool load_is_safe(const Instr *load) {
    return load->flags & (FLAG_SAFE | FLAG_COVERS);
}
static inline bool load_is_written(const Vectoriser *v, const Instr *load) {
    return use_of(v->kernel, ir_buffer(load))->written;
}
static inline bool load_needs_mask(const Vectoriser *v, const Instr *load) {
    return !fact_of(v, load)->waits && !load_is_safe(load) && v->mask;
}
void loads_plan(Vectoriser *v);
// A row that is outside the buffer can be a row of zeros instead, which saves masking each vector; or NULL.
Node *load_zero_row(const Vectoriser *v, const Instr *load);
// Adds the read, which is shared and hoisted where that is right.
Node *load_memory(Vectoriser *v, const Instr *load, Node model);
// At the place of a varying load, which is made there unless it can wait until it is asked for.
void load_visit(Vectoriser *v, const Instr *load);
Node *load_scalar(Vectoriser *v, const Instr *load);
int load_bytes(Vectoriser *v, const Instr *load, int bytes);
Node *load_lanes(Vectoriser *v, const Instr *load, int bytes, int part);
// For a load of bytes: the lanes of `bytes` that hold it, and in which of their fields; or NULL.
Node *load_word(Vectoriser *v, const Instr *load, int bytes, int part, int *field);

// For a load of bytes that are `step` apart, in 32-bit lanes: the address of the first lane's stretch of that
// many, and its place in that. Otherwise NULL.
Node *load_start(Vectoriser *v, const Instr *load, int64_t step, int *cell);

// Whether each lane reads the cell after that of the lane before, in columns that are a constant away from
// those of `like`.
bool load_slides(Vectoriser *v, const Instr *load, const Instr *like, int64_t *offset);

// gathers.c: loads that have no window. They come in lanes of gather_bytes.
void gather_plan(Vectoriser *v, const Instr *load);
int gather_bytes(Vectoriser *v, const Instr *load);
Node *gather_lanes(Vectoriser *v, const Instr *load, int part);

// privates.c: arrays of which each lane has its own. Their cells come and go in 32-bit lanes.
static inline bool is_private_access(const Vectoriser *v, const Instr *access) {
    return use_of(v->kernel, ir_buffer(access))->role == ROLE_PRIVATE;
}
void private_declare(Vectoriser *v, const Use *use);
void private_clear(Vectoriser *v, const Instr *definition);
Node *private_load(Vectoriser *v, const Instr *load, int part);
void private_store(Vectoriser *v, const Instr *store, Node *value, int part);

// prefetch.c
void prefetch_visit(Vectoriser *v, const Instr *access);

// stores.c
void store_visit(Vectoriser *v, const Instr *store);

// transpose.c: tiles for an inner loop that walks along rows, with a row in each lane. The loop then runs in
// runs of the length that this returns, or 0 where there are none.
int transpose_plan(Vectoriser *v, const Instr *block);
void transpose_enter(Vectoriser *v, const Instr *block, Node *first, Node *end);
void transpose_leave(Vectoriser *v, const Instr *block);
Node *transpose_load(Vectoriser *v, const Instr *load, int part);
void transpose_store(Vectoriser *v, const Instr *store, Node *value, int part);

// fission.c
enum { TRIPS_IN_A_SUBLOOP = 16 };
typedef struct {
    Node *from, *to, *step;
    Node *column, *head; // in the loop: its counter, and the last of the nodes that keep that
} Trips;
// Starts a loop over columns.
Trips trips_open(Nest *nest, Trips trips);
// Ends one of at most TRIPS_IN_A_SUBLOOP trips, as several if that pays. Returns how many; 0 when the nest
// would need too much room.
int fission_close(Nest *nest, const Trips *trips);

// totals.c
bool is_total(const Use *use);
LaneType fold_type(Op fold, LaneType type);
void totals_start_row(Vectoriser *v);
void totals_end_row(Vectoriser *v);
void totals_end_trip(Vectoriser *v);
void totals_add(Vectoriser *v, const Instr *fold);
Node *totals_read(Vectoriser *v, const Var *var);
void totals_check_extreme(Vectoriser *v, const Instr *fold);

// variables.c
void variable_declare(Vectoriser *v, const Use *use);
void variable_get(Vectoriser *v, const Instr *instr);
void variable_assign(Vectoriser *v, const Instr *instr);

// speculation.c
void speculation_check_scalar(Vectoriser *v, Node *value, int64_t lo, int64_t hi);
void speculation_check_lanes(Vectoriser *v, const Parts *values, int bytes);
void speculation_check_truncation(Vectoriser *v, const Instr *instr);
// Such loads are checked together, before the first instruction that cannot wait.
void speculation_load(Vectoriser *v, const Instr *load);
void speculation_check_cells(Vectoriser *v);
bool speculation_may_wait_past(const Vectoriser *v, const Instr *instr);

// control.c
void control_trip(Vectoriser *v);
// A NULL condition always holds.
void control_bail_out_if(Vectoriser *v, Node *condition);
Node *control_where_running(Vectoriser *v, int bytes, int part, Node *value, Node *otherwise);
// A part of the running lanes' mask, or NULL for all.
Node *control_mask(Vectoriser *v, int bytes, int part);

#endif
