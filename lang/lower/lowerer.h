// The context and the types that the files of the lowering share.
//
// A variable's type is the widest of all that is assigned to it, in each inlined call. The whole program is
// lowered again until no type widens, and only that last round's code and messages count.
#ifndef VPI_LANG_LOWER_LOWERER_H
#define VPI_LANG_LOWER_LOWERER_H

#include "lang/ir/build.h"
#include "lang/lower/lower.h"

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
    bool covers; // it walks all of the container
    bool borrowed;
    int stores[4];
};

// The other frames of one image that a block looks at; `earlier[0]` is one frame ago, and `later[0]` one on.
typedef struct {
    Symbol *container;
    VECTOR(Symbol *) earlier, later;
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
    const Namespace *space;
    Site *site;
    Span span;
    int depth;
    Table by_name;
    VECTOR(Symbol *) symbols;
    Local *locals; // units
    Instr *scope;
    DelayList delays;
    const Symbol *picture;   // its first image, or its frame; new images have that one's tags
    const Symbol *yuv_image; // see Invocation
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
    const Namespace *script;
    Site *root;
    Site *mistaken; // the first call that had errors, and could take its streams otherwise
    Table constants, called;
    Instr *prologue; // a scope at the program's start, where constants are computed
    Instr *share, *boundary, *frame, *time;
    const Turn *turn;
    VECTOR(YuvUpdate) due_updates, updates; // those still to make, and those made
    int round, depth, offers;
    int stage_number; // of the next stage that `boundary` places
    int64_t work;
    bool changed, deep, halted;
    bool checking; // a function that nothing calls, with unknown inputs
} Lowerer;

#endif
