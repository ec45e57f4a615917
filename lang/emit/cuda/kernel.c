// The loops around a kernel's body on a GPU, and the merging of its threads' results.
#include "lang/emit/cuda/tile.h"
#include "lang/emit/sums/sums.h"

extern const char embedded_threads_h[], embedded_warps_h[], embedded_words_h[];

// The same rules as results_merge in the runtime. `b` is the later of the two.
static void emit_merge_rule(Emitter *e, const Use *use) {
    char member = scalar_member(use->var->type);
    int at = use->result;
    Snippet a = snippet("a[%d].%c", at, member), b = snippet("b[%d].%c", at, member);
    if (use->late) {
        emit_line(e, "if (b[%d].i) %s = b[%d].i & %d ? %s : (%s);", at + 1, a.text, at + 1, LATE_NAN, b.text,
                  fold_text(use->fold, NULL, TYPE_FLOAT, b.text, a.text).text);
    } else if (use->role == ROLE_FOLD) {
        emit_line(e, "%s = %s;", a.text,
                  fold_text(use->fold, "long long", use->var->type, a.text, b.text).text);
    } else if (use->role == ROLE_LAST) {
        emit_line(e, "if (b[%d].i) a[%d] = b[%d];", at + 1, at, at);
    } else {
        emit_line(e, "if (b[%d].i && %s %s %s) {", at + 1, (use->greatest ? a : b).text,
                  op_info[use->fold].spelling, (use->greatest ? b : a).text);
        for (int k = 0; k < e->kernel->uses.count; k++) {
            const Use *other = e->kernel->uses.items[k];
            if (other == use || other->leader == use)
                emit_line(e, "a[%d] = b[%d];", other->result, other->result);
        }
        emit_line(e, "}");
    }
    emit_line(e, "a[%d].i |= b[%d].i;", at + 1, at + 1);
}

static void emit_join(Emitter *e) {
    emit_line(e, "\nVP_INLINE void vp_join(Scalar *a, const Scalar *b) {");
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (use->result >= 0 && use->role != ROLE_COMPANION) emit_merge_rule(e, use);
    }
    emit_line(e, "}");
}

// Each thread below `end` has results in `a`. The warp's go to one place of `to`.
static void emit_warp_merge(Emitter *e, const char *thread, const char *end, const char *to) {
    int size = e->kernel->result_count;
    emit_line(e, "#pragma unroll 1");
    emit_line(e, "for (int apart = 1; apart < GRID_WARP; apart *= 2) {");
    emit_line(e, "Scalar later[%d];", size);
    for (int k = 0; k < size; k++) emit_line(e, "later[%d].i = VP_LATER(a[%d].i, apart);", k, k);
    emit_line(e, "if (%s + apart < %s) vp_join(a, later);", thread, end);
    emit_line(e, "}");
    emit_line(e, "if (!VP_LANE && %s < %s) {", thread, end);
    for (int k = 0; k < size; k++)
        emit_line(e, "%s[(long long)%s / GRID_WARP * %d + %d] = a[%d];", to, thread, size, k, k);
    emit_line(e, "}");
}

static void emit_merge(Emitter *e) {
    int size = e->kernel->result_count;
    emit_line(e, "\nVP_KERNEL(vp_merge, GridMerge) {");
    emit_line(e, "const int run = blockIdx.x * blockDim.x + threadIdx.x, first = run * GRID_MERGE_RUN;");
    emit_line(e, "const int runs = (int)((args.count - 1) / GRID_MERGE_RUN + 1);");
    emit_line(e, "Scalar a[%d];", size);
    emit_line(e, "for (int k = 0; k < %d; k++) a[k] = args.from[(run < runs ? first : 0LL) * %d + k];", size,
              size);
    emit_line(e, "#pragma unroll 8");
    emit_line(e, "for (long long n = first + 1; n < first + GRID_MERGE_RUN; n++) {");
    emit_line(e, "if (n < args.count) vp_join(a, args.from + n * %d);", size);
    emit_line(e, "}");
    emit_warp_merge(e, "run", "runs", "args.to");
    emit_line(e, "}");
}

static void emit_lanes(Emitter *e, const Packing *packing) {
    int lanes = packing->tile.lanes;
    const Instr *root = e->kernel->root, *iv = root->loop->iv[0];
    const char *type = value_type(e, iv);
    Snippet x = operand(iv), y = root->loop->rank > 1 ? operand(root->loop->iv[1]) : (Snippet){"0"};
    if (e->kernel->loops) {
        emit_sliding_sums(e);
        emit_line(e, "#pragma unroll");
        emit_line(e, "for (int lane = 0; lane < %d; lane++) if (first + lane < S(0).i) {", lanes);
        emit_line(e, "const %s %s = first + lane;", type, x.text);
        emit_region(e, root->body);
        emit_line(e, "}");
        return;
    }
    if (packing->overhang) {
        emit_tile_body(e, packing);
        return;
    }
    if (e->kernel->interior[0])
        emit_line(e, "if (first >= S(%d).i && first + %d <= S(%d).i && %s >= S(%d).i && %s < S(%d).i) {",
                  SLOT_LEFT, lanes, SLOT_RIGHT, y.text, SLOT_TOP, y.text, SLOT_BOTTOM);
    else
        emit_line(e, "if (first + %d <= S(0).i) {", lanes);
    emit_tile_body(e, packing);
    emit_line(e, "} else {");
    emit_line(e, "for (%s %s = first; %s < first + %d && %s < S(0).i; %s++) {", type, x.text, x.text, lanes,
              x.text, x.text);
    emit_region(e, root->body);
    emit_line(e, "}");
    emit_line(e, "}");
}

static void emit_position(Emitter *e, Tile tile) {
    const Loop *loop = e->kernel->root->loop;
    const char *type = value_type(e, loop->iv[0]);
    if (loop->rank == 1) {
        emit_line(e, "const %s first = (%s)(args.grid.first + group);", type, type);
        return;
    }
    emit_line(e, "int place = group;");
    if (tile.parts > 1) {
        emit_line(e, "int part = 0;");
        for (int k = 1; k < tile.parts; k++)
            emit_line(e, "if (place >= args.grid.groups_in_part) place -= args.grid.groups_in_part, part++;");
    }
    emit_line(e, "const int line = vp_quotient(place, args.grid.counts[0]);");
    emit_line(e, "const int first = (place - line * args.grid.groups_in_row) * %d;", tile.lanes);
    emit_line(e, "const int row = (int)args.grid.first + line * args.grid.rows;");
    emit_line(e, "const int rows_left = (int)args.grid.end - row;");
}

static void emit_group(Emitter *e, Packing *packing) {
    const Kernel *kernel = e->kernel;
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0)
            emit_line(e, "v%d = S(%d).%c, f%d = 0;", k, use->slot, scalar_member(use->var->type), k);
    }
    // C++ refuses a jump past a declaration, so they are all in a scope that `done` follows.
    emit_line(e, "{");
    emit_line(e, "const int live = group < args.grid.groups;");
    if (packing->tile.threads != GRID_WARP) emit_position(e, packing->tile);
    if (packing->tile.threads == GRID_WARP) {
        emit_teams(e, packing->tile.parts);
    } else if (packing->tile.threads > 1) {
        emit_halos(e, &packing->halos);
    } else if (packing->tile.lanes == 1) {
        emit_rows(e, packing->tile.rows);
    } else {
        emit_line(e, "if (live) {");
        if (packing->tile.rows == 1) emit_row_counters(e, "row");
        emit_lanes(e, packing);
        emit_line(e, "}");
    }
    emit_line(e, "} done:;");
    if (!kernel->result_count) return;
    emit_line(e, "Scalar a[%d] = {{0}};", kernel->result_count);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0)
            emit_line(e, "a[%d].%c = v%d, a[%d].i = f%d;", use->result, scalar_member(use->var->type), k,
                      use->result + 1, k);
    }
    emit_warp_merge(e, "group", "args.grid.groups", "args.grid.results");
}

const Use *emit_counting_use(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_SCATTER && use->fold == OP_ADD && use->var->cell == CELL_INT) return use;
    }
    return NULL;
}

// A small histogram is counted in each thread block's shared memory, and added to the real one at the end.
static void emit_shared_counts(Emitter *e, bool start) {
    const Use *use = emit_counting_use(e->kernel);
    if (!use) return;
    if (start) {
        emit_line(e, "__shared__ int counts[GRID_SHARED_CELLS];");
        emit_line(e, "const int cells = S(%d).i <= GRID_SHARED_CELLS ? (int)S(%d).i : 0;",
                  use->slot + SLOT_CELLS, use->slot + SLOT_CELLS);
        emit_line(e, "for (int k = threadIdx.x; k < cells; k += blockDim.x) counts[k] = 0;");
        emit_line(e, "if (cells) b%d = counts;", use->var->use);
    }
    emit_line(e, "__syncthreads();");
    if (!start)
        emit_line(e,
                  "for (int k = threadIdx.x; k < cells; k += blockDim.x) if (counts[k]) atomicAdd(%s + k, "
                  "counts[k]);",
                  buffer_address(use).text);
}

// Threads look up different entries at once, which shared memory serves best. The copy pays only when each
// thread looks up many.
static void emit_shared_tables(Emitter *e) {
    enum { MOST_TABLES = 8 };
    int count = 0;
    for (int k = 0; k < e->kernel->uses.count && count < MOST_TABLES; k++) {
        const Var *var = e->kernel->uses.items[k]->var;
        if (!var_is_constant(var)) continue;
        count++;
        emit_line(e, "__shared__ %s entries%d[%d];", cell_type(var->cell), k, TABLE_CELLS);
        emit_line(e, "#pragma unroll 1");
        emit_line(e, "for (int k = threadIdx.x; k < %d; k += blockDim.x) entries%d[k] = b%d[k];", TABLE_CELLS,
                  k, k);
        emit_line(e, "b%d = entries%d;", k, k);
    }
    if (count) emit_line(e, "__syncthreads();");
}

// Scratch memory and shared counts limit the threads. Otherwise there is one for each group.
static bool has_fewer_threads(const Kernel *kernel) {
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_PRIVATE && is_shared_pointer(use)) return true;
    }
    return emit_counting_use(kernel);
}

Tile emit_cuda_kernel(Emitter *e) {
    const Kernel *kernel = e->kernel;
    Packing packing;
    tile_plan(kernel, &packing);
    text_add(e->out, embedded_threads_h);
    if (packing.tile.in_warps) text_add(e->out, embedded_warps_h);
    if (packing.strip_count) text_add(e->out, embedded_words_h);
    if (kernel->result_count) emit_join(e);
    bool near = kernel->slot_count <= GRID_NEAR_SLOTS;
    emit_line(e, "\ntypedef struct { Grid grid; Scalar slots[%d]; } Arguments;",
              near ? kernel->slot_count : 1);
    emit_line(e, "#define S(k) args.%s[k]", near ? "slots" : "grid.far_slots");
    emit_line(e, "VP_KERNEL(vp_block, Arguments) {");
    emit_line(e, "const int thread = blockIdx.x * blockDim.x + threadIdx.x;");
    emit_line(e, "char *scratch = args.grid.scratch + thread * args.grid.scratch_bytes;");
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_pointer(use))
            emit_line(e, "%s = %s;", buffer_parameter(e, use).text, buffer_address(use).text);
    }
    emit_declarations(e);
    if (kernel->loops) emit_line(e, "unsigned ticks = 0;");
    if (kernel->events.count) emit_line(e, "long long event;");
    if (packing.strip_count && packing.tile.lanes == 16) emit_shared_tables(e);
    emit_shared_counts(e, true);
    // A warp's threads leave the loop together.
    emit_line(e, "int group = %s;", packing.tile.threads > 1 ? "blockIdx.x" : "thread");
    emit_line(e, has_fewer_threads(kernel) ? "for (; group - (int)(threadIdx.x %% GRID_WARP) < "
                                             "args.grid.groups; group += gridDim.x * blockDim.x) {"
                                           : "{");
    emit_group(e, &packing);
    emit_line(e, "}");
    emit_shared_counts(e, false);
    emit_line(e, "}");
    if (kernel->result_count) emit_merge(e);
    return packing.tile;
}
