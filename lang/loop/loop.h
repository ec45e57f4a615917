// The loop IR: what a CPU runs for one chunk of a kernel, or a GPU in one thread, with every loop, vector,
// mask and address spelled out. The printer turns it into text and decides nothing.
//
// A vector is one register: on a GPU a word of 32 bits, and on a CPU of a width that only the compiler of the
// text knows. It has no type of its own: each operation says how it sees the lanes. A CPU's integers have 64
// bits, and are its addresses too. A GPU's have as many as their `range` needs, and it has typed pointers.
#ifndef VPI_LANG_LOOP_LOOP_H
#define VPI_LANG_LOOP_LOOP_H

#include "lang/loop/operations.h"
#include "lang/loop/size_class.h"

typedef enum {
    LANE_U8,
    LANE_I8,
    LANE_U16,
    LANE_I16,
    LANE_U32,
    LANE_I32,
    LANE_U64,
    LANE_I64,
    LANE_F32
} LaneType;

static inline LaneType lane_type(int bytes, bool is_signed) {
    return (LaneType)(2 * __builtin_ctz((unsigned)bytes) + is_signed);
}
static inline int lane_bytes(LaneType type) {
    return type == LANE_F32 ? 4 : 1 << type / 2;
}
static inline bool lane_is_signed(LaneType type) {
    return type % 2;
}

typedef enum {
    NODE_NUMBER, // `imm`; in no body
    NODE_NAME,   // `text`, which the code around defines: an argument, a field of the chunk, a table
    NODE_SCALAR, // the pure operation `op`
    NODE_BITS,   // of a float
    NODE_READ,   // the number of `imm` bytes at an address
    NODE_VECTOR, // the operation `vector_op` on lanes of type `lane`, for the vector at `position` in a row
    NODE_TABLE,  // the address of `imm` constant `words`, or zeros
    NODE_CALL, // of the support code's function `text`; with `imm`, it first gets room for that many vectors
    NODE_VARIABLE, // as an operand, what it holds at that moment
    NODE_GET,
    NODE_SET,
    NODE_IF,
    NODE_LOOP, // until an EXIT
    NODE_SCOPE,
    NODE_EXIT,    // to the end of the LOOP or the SCOPE `target`
    NODE_POLL,    // returns if the run is to stop
    NODE_FENCE,   // the C compiler is to move nothing across it
    NODE_ITERATE, // runs a rectangle of iterations one by one: left, right, top, bottom
    // The rest are for a GPU.
    NODE_FOR,     // counts from, up to, by; unrolled `imm` times, if that is not 0
    NODE_COUNTER, // the first node in the body of a FOR
    NODE_ASSUME,  // its operand, with the `range` that it has here
    NODE_ARRAY,   // `imm` cells that are the thread's own, or with `in_block` its thread block's
    NODE_LOAD,    // guard, cells, index; 0 where the guard is
    NODE_STORE,   // guard, cells, index, value
    NODE_ATOMIC,  // as STORE, but cell = cell `op` value
    NODE_BARRIER, // waits for the thread block
} NodeKind;

enum { NODE_OPERANDS = 7 };
// The bytes that a call's room has beyond its vectors: for a window's reach, whole vectors at its ends, and
// alignment.
enum { ROOM_SLACK = 512 };

typedef struct Node Node;
typedef struct Body {
    Node *first, *last;
    struct Body *outer;
    Node *owner;
    int depth;
    bool open;
    double weight; // how often it runs for each vector of iterations; 0 outside the loop over those
} Body;

struct Node {
    NodeKind kind;
    IrType type; // of a scalar
    bool vector;
    Op op;
    VectorOp vector_op;
    LaneType lane;
    int position, count, id;
    Node *args[NODE_OPERANDS];
    Scalar imm;
    const char *text;
    const uint32_t *words;
    Body *body, *other, *parent;
    Node *target, *next;
    bool used;
    bool shared;   // its value depends on its operands alone
    bool pinned;   // the C compiler is to keep it in a register
    int strip;     // for libtcc: the place of a vector among the strips
    bool in_place; // or else it is read where its operand is: in a variable, or at an address
    // For a GPU.
    Range range;
    CellType cell;           // that a pointer, whose type is BUFFER, points at
    bool constant, in_block; // those cells
    bool quad;               // a vector of four words
    int cost;                // in instructions: of a call, or what a load costs more than most
};

// With VECTORS a vector is a register. With STRIPS it is hundreds of lanes in memory, on which each operation
// is a call of a row primitive. THREADS is a GPU.
typedef enum { TARGET_VECTORS, TARGET_STRIPS, TARGET_THREADS } LoopTarget;

// The names that a nest may use, beyond `c` and `S`.
#define NAME_VECTOR_BYTES "VP_BYTES"
#define NAME_STRIP_BYTES "VP_STRIP_BYTES"

typedef struct {
    Arena *arena;
    LoopTarget target;
    Body *top;      // NULL when the kernel is not vectorised
    Body *body;     // where nodes are being added
    Node *bytes;    // for strips: how many bytes of each are in use, in the loop over a row
    Node *even_row; // the first of a trip's two rows, as twice another scalar
    Node **table;
    int capacity, count;
    int narrowest, unroll;            // a trip does `unroll` vectors of lanes of `narrowest` bytes
    int rows;                         // that a trip runs where it can: 1 or 2
    int subloops;                     // loops into which a trip is cut; 0 when that is not tried
    bool like_strides;                // each buffer has the strides of the one that it is `like`
    bool small_scratch, uses_scratch; // there is scratch memory for SCRATCH_LANES, and its lanes use it
    bool long_lanes;                  // some lanes have 64 bits
    SizeClass cells;                  // see size_class_cell_range
    int strips, strip_bytes;
    bool divergent, transposes;
    const Var *gathered, *scattered; // one of those that the interior reaches lane by lane
    const char *obstacle, *limit;    // what kept it from vectors, and from narrower lanes; phrases
} Nest;

typedef struct {
    const char *spelling;
    int operands, cost;
    char result; // V, S or N
} VectorInfo;
extern const VectorInfo vector_info[];
extern const char *const lane_names[];

// loop.c. Values are shared, and go just outside the outermost loop that does not change them.
Node *node_int(Nest *nest, int64_t value);
Node *node_number(Nest *nest, IrType type, Scalar value);
Node *node_name(Nest *nest, IrType type, const char *text);
Node *node_scalar(Nest *nest, Op op, Node *a, Node *b, Node *c);
// Adds a copy of `model`, or finds its equal. A `fixed` one stays in the present body, as it may fault
// elsewhere.
Node *node_share(Nest *nest, Node model, bool fixed);
// Adds a copy of `model` that is not shared.
Node *node_append(Nest *nest, Node model);
// The model of a TABLE, without a type: a constant buffer's cells in words, and then `spare` words of zeros.
Node node_table(const Nest *nest, const Var *table, int spare);
Node *node_variable(Nest *nest, Node *first_value);
Node *node_get(Nest *nest, Node *variable);
void node_set(Nest *nest, Node *variable, Node *value);
void node_exit(Nest *nest, Node *target);
void node_exit_if(Nest *nest, Node *condition, Node *target);
// Starts an IF, a LOOP, a FOR or a SCOPE whose body runs `often` times for each time that the present one
// does.
Node *node_open(Nest *nest, NodeKind kind, Node *condition, double often);
typedef struct {
    Node *from, *to, *step;
    Node *counter, *head; // in the loop: its counter, and the last of the nodes that keep that
} CountedLoop;
// Starts a LOOP with a counter, and fills in those two.
CountedLoop node_open_counted(Nest *nest, CountedLoop counted);
void node_otherwise(Nest *nest, double often);
void node_close(Nest *nest);
// Ends the present body without adding its owner, so that its nodes can move to others of the same depth.
void node_abandon(Nest *nest);
void node_move(Nest *nest, Node *node);
double node_cost(const Node *node);
// By each node's id.
int *nest_count_users(const Nest *nest);
// Drops what nothing uses, and returns the cost of one trip.
double nest_sweep(Nest *nest);

static inline bool node_is_int(const Node *node, int64_t value) {
    return node->kind == NODE_NUMBER && node->type == TYPE_INT && node->imm.i == value;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `node` is declared
#define EACH_NODE(node, body) for (Node *node = (body) ? (body)->first : NULL; node; node = node->next)
// NOLINTEND(bugprone-macro-parentheses)

#endif
