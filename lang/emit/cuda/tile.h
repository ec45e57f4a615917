// The tile of iterations that one GPU thread runs: its plan, and the files that emit it. The text is one copy
// of the body inside unrolled loops over `down` (rows), `pair` and `lane` (columns). Rows that read the same
// bytes get the same words, so the CUDA compiler computes what they have in common only once.
#ifndef VPI_LANG_EMIT_CUDA_TILE_H
#define VPI_LANG_EMIT_CUDA_TILE_H

#include "lang/emit/cuda/packing.h"

enum { MAX_STRIPS = 48, MAX_LINES = 120, MAX_VALUES = 4096, EVERY_PART = -1 };

// The bytes of a buffer that an iteration touches: columns `left` to `right` and rows `top` to `bottom` from
// its own. A row that is not at a constant distance has a strip to itself.
typedef struct {
    const Var *buffer;
    const Instr *column_edge, *row_edge; // the border rules, or NULL
    const Instr *lone_row;
    int left, right, top, bottom;
    int part;
    bool stored;
} Strip;

// One row of a strip.
typedef struct {
    const Instr *row;
    int strip, shift;
} Line;

// About an instruction at the top level of the body.
typedef struct {
    bool packed;   // an access at `offset` columns along `line`
    bool paired;   // computed for two columns at once
    bool unpaired; // also wanted for one column at a time
    short offset, line, part;
} Note;

// The cells around a tile.
typedef struct {
    int left, right, top, bottom;
} Margin;

enum { HALO_TILE = 32, HALO_THREADS = 256, MAX_KEPT = 16, MAX_STAGES = 7 };

// Stages are numbered from 1, and the last runs the stores.
struct Halos {
    const Region *body;
    const Instr *kept[MAX_KEPT];
    int stages[MAX_KEPT]; // that compute them
    int count, last, emitting;
    Margin margins[MAX_STAGES + 1];
    uint8_t needed[MAX_VALUES]; // a bit for each stage
};

struct Packing {
    const Kernel *kernel;
    Tile tile;
    // Columns past the block's width run too, and store what they like in the row's padding, so one
    // copy of the body does for the borders too. Otherwise the tile is for the interior.
    bool overhang;
    // A branch in each column keeps the compiler from overlapping their work, so the tile leaves out rare
    // ones. Columns that would have taken one are done again afterwards.
    bool redoes;
    Strip strips[MAX_STRIPS];
    Line lines[MAX_LINES];
    int strip_count, line_count;
    Note notes[MAX_VALUES];
    Halos halos; // for a tile that a thread block runs
};

// What the trips of a loop, or a thread's rows, can do before the first has run.
typedef struct {
    const Region *body;
    bool early[MAX_VALUES];
    int loads;
} Ahead;

typedef void EmitOne(Emitter *e, const Instr *instr);

static inline bool is_in_part(int own, int part) {
    return own == EVERY_PART || own == part;
}

// plan.c: intervals_find must have run.
void tile_plan(const Kernel *kernel, Packing *packing);

// tile.c: the tile starts at column `first` of row `row`.
void emit_tile_body(Emitter *e, const Packing *packing);

// rows.c: for a tile of one lane.
int rows_for_thread(const Kernel *kernel);
bool rows_fold_in_warps(const Kernel *kernel);
// Every thread runs this, and does nothing unless it is `live`.
void emit_rows(Emitter *e, int rows);
// Declares the block's counters other than the first.
void emit_row_counters(Emitter *e, const char *row);

// halos.c: false for a kernel that has no NEIGHBOUR, or that cannot run in stages.
bool halos_find(const Kernel *kernel, Halos *halos);
void emit_halos(Emitter *e, Halos *halos);

// ahead.c: the early loads of a trip go to an array each, and the trip takes them from those named `now`.
bool ahead_find(const Kernel *kernel, const Region *body, Ahead *ahead);
void emit_ahead_arrays(Emitter *e, const Ahead *ahead, const char *name, int trips);
void emit_ahead_loads(Emitter *e, const Ahead *ahead, const char *name, const char *trip, EmitOne *emit);
// The threads that should run each iteration together, or 1.
int ahead_team(const Kernel *kernel);
int ahead_parts(const Kernel *kernel);
// For a group that is a warp of teams.
void emit_teams(Emitter *e, int parts);
// False, with nothing emitted, for any other instruction.
bool emit_ahead_value(Emitter *e, const Ahead *ahead, const Instr *instr, const char *trip);

// strips.c
void strips_find(Packing *packing);
// After so many rows of the tile, a line is one that the next line below it has loaded already.
int line_fresh_rows(const Packing *packing, const Line *line);
void emit_strip_declarations(Emitter *e, int part);
void emit_strip_loads(Emitter *e, int part);
void emit_strip_stores(Emitter *e, int part);
// The words of a packed access's line, from the tile's first column on.
Snippet strip_words(const Packing *packing, const Instr *access);

// pairs.c
void pairs_find(Packing *packing);
// Declares the arrays that emit_pair_value reads.
void emit_pairs(Emitter *e, int part);
void emit_pair_value(Emitter *e, const Instr *value);

#endif
