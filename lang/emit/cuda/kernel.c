// The loops around a kernel's body on a GPU, and the merging of its threads' results.
#include "lang/emit/cuda/packing.h"
#include "lang/emit/sums/sums.h"

int emit_group_size(const Kernel *kernel) {
    enum { LIGHT = 160, MIDDLING = 600 };
    if (sliding_windows(kernel)) return sliding_windows(kernel);
    if (kernel->loops || kernel->root->loop->kind != WALK_PIXEL) return 1;
    return kernel->weight <= LIGHT ? 16 : kernel->weight <= MIDDLING ? 4 : 1;
}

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

static void emit_merge(Emitter *e) {
    int size = e->kernel->result_count;
    emit_line(e, "\nVP_KERNEL(vp_merge, GridMerge) {");
    emit_line(
        e, "long long run = (long long)blockIdx.x * blockDim.x + threadIdx.x, first = run * GRID_MERGE_RUN;");
    emit_line(e, "if (first >= args.count) return;");
    emit_line(e, "Scalar a[%d];", size);
    emit_line(e, "for (int k = 0; k < %d; k++) a[k] = args.from[first * %d + k];", size, size);
    emit_line(e, "for (long long n = first + 1; n < first + GRID_MERGE_RUN && n < args.count; n++) {");
    emit_line(e, "const Scalar *b = args.from + n * %d;", size);
    for (int k = 0; k < e->kernel->uses.count; k++) {
        const Use *use = e->kernel->uses.items[k];
        if (use->result >= 0 && use->role != ROLE_COMPANION) emit_merge_rule(e, use);
    }
    emit_line(e, "}");
    emit_line(e, "for (int k = 0; k < %d; k++) args.to[run * %d + k] = a[k];", size, size);
    emit_line(e, "}");
}

static void emit_iterations(Emitter *e, int lanes) {
    const Instr *root = e->kernel->root, *iv = root->loop->iv[0];
    const char *type = value_type(e, iv);
    Snippet x = operand(iv), y = root->loop->rank > 1 ? operand(root->loop->iv[1]) : (Snippet){"0"};
    if (lanes > 1 && e->kernel->loops) {
        emit_sliding_sums(e);
        emit_line(e, "#pragma unroll");
        emit_line(e, "for (int lane = 0; lane < %d; lane++) if (first + lane < S(0).i) {", lanes);
        emit_line(e, "const %s %s = first + lane;", type, x.text);
        emit_region(e, root->body);
        emit_line(e, "}");
        return;
    }
    if (can_overhang(e, lanes)) {
        emit_packed_group(e, lanes, true);
        return;
    }
    bool split = lanes > 1 || e->kernel->interior[0];
    if (e->kernel->interior[0])
        emit_line(e, "if (first >= S(%d).i && first + %d <= S(%d).i && %s >= S(%d).i && %s < S(%d).i) {",
                  SLOT_LEFT, lanes, SLOT_RIGHT, y.text, SLOT_TOP, y.text, SLOT_BOTTOM);
    else if (split)
        emit_line(e, "if (first + %d <= S(0).i) {", lanes);
    if (split) {
        emit_packed_group(e, lanes, false);
        emit_line(e, "} else {");
    }
    emit_line(e, "for (%s %s = first; %s < first + %d && %s < S(0).i; %s++) {", type, x.text, x.text, lanes,
              x.text, x.text);
    emit_region(e, root->body);
    emit_line(e, "}");
    if (split) emit_line(e, "}");
}

static void emit_group(Emitter *e) {
    const Kernel *kernel = e->kernel;
    const Instr *iv = kernel->root->loop->iv[0];
    int lanes = emit_group_size(kernel);
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result >= 0)
            emit_line(e, "v%d = S(%d).%c, f%d = 0;", k, use->slot, scalar_member(use->var->type), k);
    }
    // C++ refuses a jump past a declaration, so they are all in a scope that `done` follows.
    emit_line(e, "{");
    if (kernel->root->loop->rank == 1) {
        emit_line(e, "const %s first = (%s)(args.grid.first + group);", value_type(e, iv), value_type(e, iv));
    } else {
        emit_line(e, "const unsigned place = (unsigned)(args.grid.first + group), across = "
                     "(unsigned)args.grid.groups_in_row;");
        emit_line(e, "const int row = (int)(place / across), first = (int)(place %% across) * %d;", lanes);
    }
    emit_row_counters(e);
    emit_iterations(e, lanes);
    emit_line(e, "} done:;");
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->result < 0) continue;
        emit_line(e, "args.grid.results[group * %d + %d].%c = v%d;", kernel->result_count, use->result,
                  scalar_member(use->var->type), k);
        emit_line(e, "args.grid.results[group * %d + %d].i = f%d;", kernel->result_count, use->result + 1, k);
    }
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
    emit_line(e, "#ifdef __CUDACC_RTC__");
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
    emit_line(e, "#endif");
}

void emit_cuda_kernel(Emitter *e) {
    const Kernel *kernel = e->kernel;
    bool near = kernel->slot_count <= GRID_NEAR_SLOTS;
    emit_line(e, "\ntypedef struct { Grid grid; Scalar slots[%d]; } Arguments;",
              near ? kernel->slot_count : 1);
    emit_line(e, "#define S(k) args.%s[k]", near ? "slots" : "grid.far_slots");
    emit_line(e, "VP_KERNEL(vp_block, Arguments) {");
    emit_line(e, "const long long thread = (long long)blockIdx.x * blockDim.x + threadIdx.x;");
    emit_line(e, "char *scratch = args.grid.scratch + thread * args.grid.scratch_bytes;");
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (is_shared_pointer(use))
            emit_line(e, "%s = %s;", buffer_parameter(e, use).text, buffer_address(use).text);
    }
    emit_declarations(e);
    if (kernel->loops) emit_line(e, "unsigned ticks = 0;");
    if (kernel->events.count) emit_line(e, "long long event;");
    emit_shared_counts(e, true);
    emit_line(e, "for (long long group = thread; group < args.grid.groups; group += (long long)gridDim.x * "
                 "blockDim.x) {");
    emit_group(e);
    emit_line(e, "}");
    emit_shared_counts(e, false);
    emit_line(e, "}");
    if (kernel->result_count) emit_merge(e);
}
