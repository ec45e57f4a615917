// What the files of the lowering share.
//
// A variable's type is the widest of all that is assigned to it, in each inlined call. The whole program is
// lowered again until no type widens, and only that last round's code and messages count.
#ifndef VPI_LANG_LOWER_LOWERER_H
#define VPI_LANG_LOWER_LOWERER_H

#include "lang/ir/apply.h"
#include "lang/lower/lower.h"
#include "lang/lower/numbers.h"

typedef enum {
    KIND_NONE, // the result of an error, which causes no further ones
    KIND_NUMBER,
    KIND_COLOUR,
    KIND_VECTOR, // or a matrix
    KIND_IMAGE,
    KIND_ARRAY,
    KIND_STREAM,
    KIND_BOX,
    KIND_LIST,
    KIND_TABLE,
    KIND_STRING,
    KIND_TUPLE,
    KIND_POINT,
    KIND_SIZE,
    KIND_NOTHING, // the result of a call that has no output
} Kind;

typedef struct {
    Kind kind;
    Kind holds; // a list has the type of its elements, but for this, which is their kind
    RowTable *table;
    bool yuv;          // an image or a stream that is held as the planes Y, U and V
    bool real;         // floats, or deep channels
    bool wide;         // a double, or cells of 64 bits
    Dtype dtype;       // of an array, whose stores then widen nothing
    bool alpha;        // may be other than opaque
    bool unclamped;    // a float image or stream
    bool bordered;     // `.border` may have been set
    bool coloured;     // an array's cells are colours
    int rank;          // of an array; 0 when it varies or is unknown
    int rows, columns; // of a vector or a matrix, or of an array's cells; 0 for numbers
} Type;

// A colour's parts are R, G, B, A, and why its A goes along when it is stored. A box's are x, y, width,
// height.
enum { PART_ALPHA = 3, PART_CARRIES = 4, COLOUR_PARTS = PORT_COLOUR_PARTS, MOST_PARTS = PORT_PARTS };
enum { CARRIES_NOTHING, CARRIES_READ, CARRIES_ASSIGNED };
enum { PLANE_Y = 4 }; // then U and V; see plane_number
enum { PLANES_RGB = 7, PLANES_ALPHA = 8 };

typedef struct Symbol Symbol;
typedef struct Unit Unit;
typedef struct Value Value;
typedef struct Whole Whole;

struct Value {
    Type type;
    Instr *part[MOST_PARTS];
    Symbol *symbol;       // holds an image, an array or a stream; a box's image
    Unit *origin;         // where a pixel or a cell came from
    bool borrowed;        // a box in the image of a caller
    bool cut;             // a box that is known to lie inside its image
    const Whole *pending; // see wholes.h
    Value *items;
    int count;
};

// What inference remembers about a name from round to round.
typedef struct {
    Type type;
    Dtype dtype;     // that it is declared with
    RowTable *table; // likewise
    bool rgb, yuv;   // likewise
    bool assigned;
    bool unknown; // see symbol_mark_unknown
} Inferred;

struct Symbol {
    const char *name;
    Type type;
    Inferred *inferred;    // NULL for a temporary
    Var *part[MOST_PARTS]; // for an image or an array, the border's colour
    Var *plane[4];         // an array has one for each component, and a stream has one
    Var *size[4], *border;
    Var *tags;                  // of an image, in a program that has them
    const Symbol *clip;         // the stream that it is a frame of
    Var *native[3], *chroma[2]; // Y, U and V, and the size of the last two
    const Instr *native_frame;  // the FRAME in which they were given values, if `has_native`
    bool has_native;
    bool keeps_model;  // a temporary that converts what it is given
    bool is_native;    // it is the plane Y, U or V of `image`
    Symbol *list;      // that it is an element of
    Instr *index;      // there
    Symbol *container; // the image that a box lies in
    Symbol *image;     // of which this array is a plane
    bool is_alpha;     // that plane is A
    Unit *unit;        // stores go through to the image or array that it walks
    Unit *origin;
    bool borrowed, cut, bound, written, history;
    bool unknown; // stands for something that an error hid, and takes no type
    int made_at, indexed_read_at, indexed_store_at; // in instructions built
};

struct Unit {
    Symbol *container; // the image or array that it walks
    Symbol *cache;
    Instr *at[4];
    int rank;
    bool whole, borrowed;
    int stores[4];
};

// The other frames of one image that a block looks at; `views[0]` is one frame ago, and `later[0]` one on.
typedef struct {
    Symbol *container;
    VECTOR(Symbol *) views, later;
    Span span; // where it first looks ahead
} Past;

// The hidden copy behind `name@last`.
typedef struct {
    Symbol *now, *before;
    Var *started;
} Delay;
typedef VECTOR(Delay) DelayList;

typedef struct Call Call;

// A loop or a block that is being lowered.
typedef struct OpenLoop {
    struct OpenLoop *outer;
    Call *call;
    Instr *instr, *break_scope, *continue_scope;
    WalkKind kind;
    VECTOR(Unit *) units;
    VECTOR(Past *) pasts;
    DelayList delays;
    bool drops; // some of its frames
} OpenLoop;

typedef struct Local {
    struct Local *outer;
    Symbol *symbol;
} Local;

// How a call takes a stream for an input that has no type. If the function is wrong for a stream, it is tried
// on each frame; if it is wrong for that too, the first errors are the ones to show.
typedef enum { TAKING_UNTRIED, TAKING_FRAMES, TAKING_STREAM } Taking;

// One place in the tree of calls; it outlives the rounds.
typedef struct {
    Taking taking;
    Table names, callees;
    bool tagged; // of the root: see tags_require
} Site;

// A store to one side of a YUV image, and the scope that brings the other side up to date.
typedef struct {
    Symbol *image;
    bool native;
    Instr *scope;
} YuvUpdate;

struct Call {
    Call *caller;
    const Function *function;
    const Module *module;
    Site *site;
    Span span;
    int depth;
    Table by_name;
    VECTOR(Symbol *) symbols;
    Local *locals; // units
    Instr *scope;
    DelayList delays;
    const Symbol *picture; // its first image, or its frame; new images have that one's tags
    const Symbol *whole;   // see Invocation
    int plane;
    bool floats; // it was given a float image, so its new images are too
    bool planar; // it was given an array for an image, so it gives arrays for images
};

typedef struct {
    Builder b;
    Arena *arena, *lasting; // for this round, and for all
    Diagnostics *diag;
    const LowerOptions *options;
    Call *call;
    OpenLoop *nest;
    const Module *script;
    Site *root;
    Site *mistaken; // the first call that had errors, and could take its streams otherwise
    Table constants, called;
    Instr *prologue; // a scope at the program's start, where constants are computed
    Instr *share, *boundary, *frame, *time;
    const Turn *turn;
    VECTOR(YuvUpdate) stale, updates; // those still to make, and those made
    int round, depth, offers;
    int stage_number; // of the next stage that `boundary` places
    int64_t work;
    bool changed, deep, halted;
    bool checking; // a function that nothing calls, with unknown inputs
} Lowerer;

// lower.c, symbols.c
Value lower_fault(Lowerer *l, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
// Where a fault at run time is shown: in the library, that is at the script's call.
Span lower_blame(const Lowerer *l, Span span);
// Counts one more level of nesting, unless a limit is passed; the caller lowers `l->depth` again.
bool lower_enter(Lowerer *l, Span span);
Type type_join(Type a, Type b);
bool type_equal(Type a, Type b);
// Whether a value of it refers to its symbol, rather than having parts.
bool type_is_held(Type type);
Type type_with_dtype(Type array, Dtype dtype);
// Of a number, or of each component.
IrType type_scalar(Type type);
Site *site_callee(Lowerer *l, Site *site, const void *where);
Symbol *symbol_temporary(Lowerer *l, const char *name, Type type);
Symbol *symbol_history(Lowerer *l, const Symbol *like);
// A name that lasts as long as a block, for the caller to put in `locals`.
Symbol *symbol_local(Lowerer *l, const Binding *binding);
// NULL when the name is nowhere assigned in the function.
Symbol *symbol_find(Lowerer *l, const char *name);
Symbol *symbol_target(Lowerer *l, const char *name);
// It is given an unknown value. In a function that nothing calls, its numbers may thus be vectors.
void symbol_mark_unknown(Lowerer *l, const Symbol *symbol);
void symbol_widen(Lowerer *l, Symbol *symbol, Type type);
Value symbol_read(Lowerer *l, Symbol *symbol);
void symbol_assign(Lowerer *l, Symbol *symbol, Value value, Span span);
// Gives a temporary the cells of another image or array, in its own type.
void symbol_convert(Lowerer *l, Symbol *symbol, Symbol *from, Span span);
// Gives an image or an array fresh cells of zero. An image gets the tags of `like`, which may be NULL.
void symbol_create(Lowerer *l, Symbol *symbol, Type type, int rank, Instr *const *size, const Symbol *like,
                   Span span);
// Gives the symbol what the binding says of its cells, for all of its function. It precedes the assignment.
void symbol_declare(Lowerer *l, Symbol *symbol, const Binding *binding);
// Makes an image or a stream one of floats, if the binding says so.
void symbol_apply_tag(Lowerer *l, Symbol *symbol, const Binding *binding);
// Fills a new plane from one of another cell type, or with opaque alpha when `from` is NULL.
void symbol_fill_plane(Lowerer *l, Var *plane, Var *from, int rank, Instr *const *size);
void symbol_zero(Lowerer *l, Symbol *symbol);
// The variables that its cells enter and leave the program by; a missing one is NULL.
Var *symbol_port_plane(const Symbol *symbol, int k);
// For an image whose port planes have been set.
void symbol_adopt(Lowerer *l, Symbol *image, Instr *tags);
// Takes the sizes from the first plane.
void symbol_measure(Lowerer *l, Symbol *symbol);
int symbol_rank(const Symbol *symbol);
// Keeps the variable's range up to date, for bounding history.
void lower_set(Lowerer *l, Var *var, Instr *value);

// values.c
extern const Value no_value;
const char *kind_phrase(Kind kind);
Value value_number(Instr *number);
Value value_colour(Lowerer *l, Instr *red, Instr *green, Instr *blue);
Value value_list(Lowerer *l, Kind kind, int count);
bool value_is_numeric(Value value);
// Reports a value of another kind, unless it comes from an earlier error.
bool value_expect(Lowerer *l, Value value, Kind kind, Span span);
bool value_expect_numeric(Lowerer *l, Value value, Span span);
Value value_as(Lowerer *l, Value value, Kind kind, bool real);
Instr *as_float(Lowerer *l, Instr *number);
Instr *as_int(Lowerer *l, Instr *number);
Instr *value_index(Lowerer *l, Value value, Span span);
Instr *value_truth(Lowerer *l, Value value, Span span);
// On two numbers, as floats if either is one.
Instr *number_op(Lowerer *l, Op op, Instr *a, Instr *b);
Value value_binary(Lowerer *l, Operator op, Value a, Value b, Span span);
Value value_unary(Lowerer *l, Operator op, Value a, Span span);
// Stops the program with a message made of `count` numbers and strings.
void lower_fail_unless(Lowerer *l, Instr *condition, Span span, int count, Instr *const *message);

// components.c
// Of a number, a colour, a vector, a matrix, or an array's cell.
int type_components(Type type);
// With one row, a number.
Type vector_type(int rows, int columns);
Type type_of_element(Type whole);
Type array_type(Type element, int rank);
const char *type_phrase(Lowerer *l, Type type);
// Whether the one can be assigned to the other, floats and ranks aside.
bool type_fits(Type from, Type to);
bool value_has_components(Value value);
bool value_expect_components(Lowerer *l, Value value, Span span);
// What an array can hold: any of those but a matrix.
bool value_expect_cell(Lowerer *l, Value value, Span span);
// A number is each component.
Instr *value_component(const Value *value, int k);
Value value_of_components(Lowerer *l, Type like, Instr *const *components);
// To a type that it fits.
Value value_convert(Lowerer *l, Value value, Type type);
// A vec3 or a vec4 as a colour; other values as they are.
Value value_for_pixel(Lowerer *l, Value value);
// The type that all fit, for the function or operator `name`; KIND_NONE after an error.
Type values_agree(Lowerer *l, const char *name, const Value *values, int count, Span span);

// selections.c
typedef struct {
    Type type;
    Instr *place[MOST_PARTS];
    bool repeats;
} VectorSelection;
// How many letters the name has, or 0 if it is no swizzle of those.
int swizzle_parse(const char *name, const char *letters, int *places);
bool is_swizzle(const char *name);
VectorSelection selection_whole(Lowerer *l, Type type);
// These two narrow a selection, and are false after an error.
bool selection_swizzle(Lowerer *l, VectorSelection *selection, const char *name, Span span);
bool selection_index(Lowerer *l, VectorSelection *selection, const Expr *expr);
Value selection_read(Lowerer *l, const VectorSelection *selection, Value whole);
// Returns the components that may have changed.
unsigned selection_write(Lowerer *l, const VectorSelection *selection, Value *whole, Value value, Span span);

// channels.c
bool channel_exists(const char *name);
void channel_suggest(Suggestion *suggestion);
Instr *channel_read(Lowerer *l, Value colour, const char *name);
// Returns the planes that changed.
unsigned channels_write(Lowerer *l, Value *colour, int count, const char *const *names, Instr *const *values);

// planes.c
// 0 to 3 for R, G, B and A, and from PLANE_Y on for a YUV image's own; otherwise -1.
int plane_number(Type image, const char *name);
// An array that has the image's own cells.
Symbol *plane_of(Lowerer *l, Symbol *image, int number);
void plane_note_store(Lowerer *l, const Symbol *plane);
bool value_is_planar(Value value);
Value picture_of_array(Lowerer *l, Value array, Span span);
Value array_of_picture(Lowerer *l, Value picture);

// elements.c
// In a block over all of the symbol.
Value element_covered(Lowerer *l, Symbol *symbol, int rank, Instr *const *at);
Value element_read(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Span span);
// As element_read, for the border of `symbol` around the pixels of `from`.
Value pixel_read(Lowerer *l, Symbol *symbol, Symbol *from, Instr *const *at);
// With a `fold` other than OP_CONST, combines the value with an array's cell.
void element_write(Lowerer *l, Symbol *symbol, int rank, Instr *const *at, Value value, unsigned planes,
                   Op fold, Span span);
void unit_load(Lowerer *l, Unit *unit);
void unit_write(Lowerer *l, Unit *unit, Value value, unsigned planes, Span span);
// Of an image or a 2-D array.
Value image_sample(Lowerer *l, Symbol *image, Instr *x, Instr *y);

// expressions.c, fields.c, assign.c, declare.c
Value lower_expr(Lowerer *l, const Expr *expr);
Instr *lower_index(Lowerer *l, const Expr *expr);
// The positions that an INDEX or an OFFSET names in `base`, its left side; NULL after an error.
Symbol *lower_position(Lowerer *l, const Expr *expr, const Value *base, int *rank, Instr **at);
Value lower_field(Lowerer *l, Value base, const char *name, Span span);
Value lower_method(Lowerer *l, const Expr *expr);
Value box_cut(Lowerer *l, Value box);
// The sizes in `[a, b]`, or those of the one thing in `[like]`. Returns their number, 0 after an error.
int value_sizes(Lowerer *l, Value list, Instr **size, Span span);
Value lower_assign(Lowerer *l, const Expr *expr, bool used);
void lower_store(Lowerer *l, const Expr *target, Value value);
// Warns when one block both reads and stores an image by index.
void lower_note_indexing(Lowerer *l, Symbol *image, bool store, Span span);
void lower_declare(Lowerer *l, const Binding *binding);
// A value refers to its image or array, so it needs a copy before that may change, as in `{a, b} = {b, a}`.
Value value_detach(Lowerer *l, Value value, Span span);
// Nested rows of numbers as an array, with those cells if they are named; other values as they are.
Value value_settle(Lowerer *l, Value value, Dtype dtype, Span span);
// An array with those cells; other values as they are.
Value value_with_dtype(Lowerer *l, Value value, Dtype dtype, Span span);

// lists.c
Type list_element_type(Type list);
// An empty list for planes, which is also how they reach a conversion.
Var *bundle_create(Lowerer *l, const char *name);
void bundle_put(Lowerer *l, Var *bundle, int first, Var *const *planes, int most);
void bundle_pick(Lowerer *l, Var *const *planes, int most, Var *bundle);
Instr *bundle_tags(Lowerer *l, Var *bundle);
// Of the items of a tuple.
Value list_of(Lowerer *l, Value items, Span span);
Instr *list_length(Lowerer *l, const Symbol *list);
Value list_read(Lowerer *l, Symbol *list, Instr *index, Span span);
void list_write(Lowerer *l, Symbol *list, Instr *index, Value value, Span span);
// Reads an element again, and leaves its place empty, so that a store to it copies nothing.
void list_take_out(Lowerer *l, Symbol *element);
// Does nothing unless the symbol is an element that was stored to, or a plane of one.
void list_put_back(Lowerer *l, Symbol *element, Span span);
typedef Symbol *ListStep(Lowerer *l, Symbol *element, const void *context);
Symbol *list_map(Lowerer *l, Symbol *list, ListStep *step, const void *context);
void list_assign(Lowerer *l, Symbol *list, Symbol *from);

// builtins.c, words.c, drawing.c
bool builtin_exists(const char *name);
bool builtin_reads_cells(const Expr *call);
void builtin_suggest(Suggestion *suggestion);
Value lower_builtin(Lowerer *l, const Expr *call);
Instr *lower_words(Lowerer *l, Op op, const Value *values, int count, Span span);
void table_declare(Lowerer *l, Symbol *symbol, Span span);
bool drawing_exists(const char *name);
void drawing_suggest(Suggestion *suggestion);
void lower_drawing(Lowerer *l, const PipeStage *stage, Symbol *image);

// statements.c, blocks.c, snapshots.c, frames.c
void lower_stmt(Lowerer *l, const Stmt *stmt);
void nest_open(Lowerer *l, OpenLoop *nest, Instr *instr, Instr *break_scope);
// Lowers a body that `continue` leaves.
void nest_body(Lowerer *l, const Stmt *body);
void nest_close(Lowerer *l);
// Removes a scope that nothing exits.
void scope_close(const Lowerer *l, Instr *scope);
void local_push(Lowerer *l, Symbol *symbol);
void lower_block(Lowerer *l, const Stmt *stmt);
// Stops the program unless the sizes are equal.
void lower_require_same(Lowerer *l, const char *complaint, Instr *const *a, Instr *const *b, int rank,
                        Span span);
bool lower_is_walked(const Lowerer *l, const Symbol *symbol);
// The innermost or the outermost pixel, box or cell block around `nest` and including it.
const OpenLoop *nest_walk(const OpenLoop *nest, bool outermost);
void snapshots_take(Lowerer *l, OpenLoop *nest);
bool lower_frame_block(Lowerer *l, const Stmt *stmt, const Value *sources);
void frames_read_time(Lowerer *l);
Value frames_read_mouse(Lowerer *l);
// Opens FRAMES over `clock`; frames_close returns to `outer`.
typedef struct {
    OpenLoop nest;
    Builder outer;
    Instr *frame, *time;
    int taken_at; // when the clock's frame got its value
} FramesState;
void frames_open(Lowerer *l, FramesState *state, Symbol *clock);
Value frames_take(Lowerer *l, Symbol *stream);
void lower_give(Lowerer *l, Symbol *symbol, int port);
void frames_close(Lowerer *l, FramesState *state);
Value frames_port(Lowerer *l, const FramesState *state, const Symbol *frame, int port);

// The stream of what the step makes of each frame, which keeps its size.
Value frames_map(Lowerer *l, Symbol *stream, ListStep *step, const void *context);

// history.c
Value lower_last(Lowerer *l, const Expr *expr);
Value lower_past(Lowerer *l, Symbol *container, Instr *const *at, Instr *offset, Span span);
void history_keep_pasts(Lowerer *l, OpenLoop *nest);
void history_keep_delays(Lowerer *l, const DelayList *delays);

// calls.c, pipes.c
typedef struct {
    const Function *function;
    const Module *module;
    const void *where; // tells this call from the others in its caller
    Span span;
    Value inputs;      // a tuple
    Value *parameters; // one for each; `given` says which are
    bool *given;
    ExprList arguments;  // in place of those two, while they are NULL
    bool in_place;       // the outputs replace the inputs
    const Stmt *pipe;    // when this call is all of a pipe
    const Symbol *whole; // the YUV image, when it is for one of its planes
    int plane;           // 0 to 3 for Y, U, V and A
} Invocation;
// The outputs, as a tuple.
Value lower_invoke(Lowerer *l, const Invocation *asked);
Value lower_call(Lowerer *l, const Expr *expr);
bool lower_find_function(Lowerer *l, Invocation *invocation, const char *name);
Value lower_unknown_function(Lowerer *l, const char *name, Span span);

// parameters.c: holds the value to the parameter's range.
Value lower_parameter(Lowerer *l, const Invocation *invocation, const Binding *binding, Value value);

void lower_pipe(Lowerer *l, const Stmt *stmt);
// Whether the value suits the tag; reports when not.
bool lower_check_tag(Lowerer *l, TypeTag tag, const char *name, Value value, Span span);

// names.c: questions about syntax alone
bool expr_assigns(const Expr *expr, const char *name);
bool stmt_assigns(const Stmt *stmt, const char *name);

// warnings.c
void warn_of_division(Lowerer *l, const Expr *expr, const Value *left, const Value *right);
void warn_of_target(Lowerer *l, const Expr *name);
// For an outermost pixel block.
void warn_of_running_sums(Lowerer *l, const Stmt *block);

// entry.c
void lower_entry(Lowerer *l, const Module *module, const Function *entry);

#endif
