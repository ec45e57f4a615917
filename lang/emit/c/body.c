// A kernel's statements and declarations, for the C function that runs its iterations one by one.
#include "lang/emit/c/sums.h"
#include "lang/ir/apply.h"

static Snippet index_at(const Emitter *e, const Instr *access, int d) {
    Snippet index = operand(e, access->args[1 + d]);
    const Var *buffer = ir_buffer(access);
    if (d != 1 || !use_of(e->kernel, buffer)->ring) return index;
    return snippet("(%s & ring_mask%d)", index.text, use_index(e->kernel, buffer));
}

static Snippet cell_at(const Emitter *e, const Instr *access) {
    int buffer = use_index(e->kernel, ir_buffer(access));
    Snippet text = snippet("b%d[%s", buffer, operand(e, access->args[1]).text);
    for (int d = 1; d < ir_index_count(access); d++)
        text = snippet("%s + (long long)%s * s%d_%d", text.text, index_at(e, access, d).text, buffer, d);
    return snippet("%s]", text.text);
}

static Snippet guard_of(const Emitter *e, const Instr *access) {
    const Instr *guard = access->args[0];
    return guard->range.lo > 0 ? (Snippet){""} : snippet("if (%s) ", operand(e, guard).text);
}

static void emit_load(Emitter *e, const Instr *load) {
    const char *type = value_type(e, load);
    Snippet name = operand(e, load), guard = guard_of(e, load), cell = cell_at(e, load);
    if (guard.text[0])
        emit_line(e, "%s %s = 0; %s%s = %s;", type, name.text, guard.text, name.text, cell.text);
    else
        emit_line(e, "%s %s = %s;", type, name.text, cell.text);
}

static void emit_store(Emitter *e, const Instr *store) {
    const char *type = cell_type(store->var->cell);
    Snippet guard = guard_of(e, store), cell = cell_at(e, store);
    Snippet value = snippet("(%s)%s", type, operand(e, ir_stored_value(store)).text);
    if (store->op == OP_STORE) {
        emit_line(e, "%s%s = %s;", guard.text, cell.text, value.text);
    } else {
        Snippet folded = fold_text(store->fold, type, cell_value_type(store->var->cell), "*cell", value.text);
        emit_line(e, "%s{ %s *cell = &%s; *cell = %s; }", guard.text, type, cell.text, folded.text);
    }
}

static void emit_assignment(Emitter *e, const Instr *instr) {
    const Use *use = use_of(e->kernel, instr->var);
    const char *type = var_type(use);
    int n = use_index(e->kernel, instr->var);
    Snippet name = snippet("v%d", n), value = snippet("(%s)%s", type, operand(e, instr->args[0]).text);
    bool may_wrap = use->range.hi == INT64_MAX;
    if (instr->op == OP_FOLD && instr->flags & FLAG_LATE)
        emit_line(e, "v%d = %s;", n, fold_text(instr->fold, NULL, TYPE_FLOAT, value.text, name.text).text);
    else if (instr->op == OP_FOLD)
        emit_line(
            e, "v%d = %s;", n,
            fold_text(instr->fold, may_wrap ? type : NULL, instr->var->type, name.text, value.text).text);
    else
        emit_line(e, "v%d = %s;", n, value.text);
    if (use->role == ROLE_LAST || use->role == ROLE_BEST) emit_line(e, "f%d = 1;", n);
    if (use->late)
        emit_line(e, "f%d |= %s == %s ? %d : %d;", n, value.text, value.text, LATE_SOME,
                  LATE_SOME | LATE_NAN);
}

static void emit_fill(Emitter *e, const Instr *instr) {
    if (instr->flags & FLAG_BARE) return;
    const Use *use = use_of(e->kernel, instr->var);
    Snippet cells =
        use->stack_cells ? snippet("%d", use->stack_cells) : snippet("(int)S(%d).i", use->slot + SLOT_CELLS);
    emit_line(e, "for (int k = 0, n = %s; k < n; k++) b%d[k] = %s;", cells.text,
              use_index(e->kernel, instr->var),
              instr->from ? snippet("b%d[k]", use_index(e->kernel, instr->from)).text : "0");
}

static void emit_poll(Emitter *e) {
    emit_line(e, "if (*c->stop) goto done;");
}

static void emit_block(Emitter *e, const Instr *block) {
    if (emit_differences(e, block)) return;
    const Loop *loop = block->loop;
    for (int d = loop->rank - 1; d >= 0; d--) {
        const Instr *iv = loop->iv[d];
        Snippet name = operand(e, iv);
        emit_line(e, "for (%s %s = 0; %s < %s; %s++) {", value_type(e, iv), name.text, name.text,
                  operand(e, block->args[d]).text, name.text);
        if (d == 0 && (iv->range.hi > TRIPS_BETWEEN_POLLS || ir_contains(block->body, OP_BLOCK)))
            emit_poll(e);
    }
    emit_region(e, block->body);
    for (int d = 0; d < loop->rank; d++) emit_line(e, "}");
}

static void emit_exit(Emitter *e, const Instr *exit) {
    const InstrList *exits = &e->kernel->exits;
    for (int k = 0; k < exits->count; k++)
        if (exits->items[k] == exit->target) {
            emit_line(e, "c->exit = %d; goto done;", k + 1);
            return;
        }
    emit_line(e, "goto end%d_%d;", number_of(e->kernel, exit->target), e->interior);
}

static void emit_event(Emitter *e, const Instr *defer) {
    emit_line(e, "if (!(record = c->record(c))) goto done;");
    emit_line(e, "{");
    emit_line(e, "record[0].i = %d;", (int)defer->imm.i);
    for (int k = 0; k < defer->count; k++)
        emit_line(e, "record[%d].%c = %s;", k + 1, scalar_member(defer->args[k]->type),
                  operand(e, defer->args[k]).text);
    emit_line(e, "}");
    EACH_INSTR (instr, defer->body)
        if (instr->op == OP_FAIL) emit_line(e, "goto done;");
}

static void emit_instr(Emitter *e, const Instr *instr) {
    switch (instr->op) {
    case OP_GET:
        emit_line(e, "%s %s = v%d;", value_type(e, instr), operand(e, instr).text,
                  use_index(e->kernel, instr->from));
        break;
    case OP_SET:
    case OP_FOLD: emit_assignment(e, instr); break;
    case OP_LOAD: emit_load(e, instr); break;
    case OP_STORE:
    case OP_UPDATE: emit_store(e, instr); break;
    case OP_NEW:
    case OP_COPY: emit_fill(e, instr); break;
    case OP_IF:
        emit_line(e, "if (%s) {", operand(e, instr->args[0]).text);
        emit_region(e, instr->body);
        if (instr->other->first) emit_line(e, "} else {");
        emit_region(e, instr->other);
        emit_line(e, "}");
        break;
    case OP_SCOPE:
        emit_line(e, "{");
        emit_region(e, instr->body);
        emit_line(e, "} end%d_%d:;", number_of(e->kernel, instr), e->interior);
        break;
    case OP_LOOP:
        emit_line(e, "for (;;) {");
        emit_poll(e);
        emit_region(e, instr->body);
        emit_line(e, "}");
        break;
    case OP_EXIT: emit_exit(e, instr); break;
    case OP_BLOCK: emit_block(e, instr); break;
    case OP_DEFER: emit_event(e, instr); break;
    default: emit_pure(e, instr); break;
    }
}

void emit_region(Emitter *e, const Region *region) {
    EACH_INSTR (instr, region) emit_instr(e, instr);
}

bool is_shared_pointer(const Use *use) {
    return use->var->type == TYPE_BUFFER && use->slot >= 0 && !use->stack_cells;
}

Snippet buffer_parameter(const Use *use) {
    return snippet("%s%s *restrict b%d", use->written ? "" : "const ", cell_type(use->var->cell), use->index);
}

Snippet buffer_address(const Use *use) {
    const char *type = cell_type(use->var->cell);
    return use->role == ROLE_PRIVATE ? snippet("(%s *)(scratch + S(%d).i)", type, use->slot)
                                     : snippet("(%s *)S(%d).p", type, use->slot);
}

// Floats are written as their bits, since a constant expression cannot give every one.
static void declare_constant(Emitter *e, const Var *var) {
    const char *type = cell_type(var->cell);
    emit_line(e, "static const %s table%d[%d] = {", var->cell == CELL_BYTE ? type : "unsigned",
              use_index(e->kernel, var), TABLE_CELLS);
    for (int k = 0; k < TABLE_CELLS; k++) {
        Scalar cell = var->table->cells[k];
        text_format(e->out, "0x%X,%s", var->cell == CELL_FLOAT ? vp_bits(cell.f) : (unsigned)cell.i,
                    k % 8 == 7 ? "\n" : " ");
    }
    emit_line(e, "};");
    emit_line(e, "const %s *b%d = (const %s *)table%d;", type, use_index(e->kernel, var), type,
              use_index(e->kernel, var));
}

static void declare_buffer(Emitter *e, const Use *use) {
    int n = use->index, rank = 1;
    int64_t cells = use->stack_cells;
    if (cells) emit_line(e, "%s b%d[%d];", cell_type(use->var->cell), n, (int)cells);
    for (int k = 0; k < use->sites.count; k++) {
        const Instr *site = use->sites.items[k];
        if (site->op != OP_NEW && site->op != OP_COPY && site->count && ir_index_count(site) > rank)
            rank = ir_index_count(site);
    }
    if (use->ring) emit_line(e, "const long long ring_mask%d = S(%d).i;", n, use->slot + SLOT_RING);
    for (int d = 1; d < rank; d++) {
        Snippet value = cells ? snippet("%d", (int)use_stack_stride(use, d))
                              : snippet("S(%d).i", use->slot + SLOT_STRIDES + d - 1);
        emit_line(e, "const long long s%d_%d = %s;", n, d, value.text);
    }
}

void emit_declarations(Emitter *e) {
    const Kernel *kernel = e->kernel;
    for (int k = 0; k < kernel->inputs.count; k++) {
        const Instr *input = kernel->inputs.items[k];
        const char *type = value_type(e, input);
        emit_line(e, "const %s %s = (%s)S(%d).%c;", type, operand(e, input).text, type, FIXED_SLOTS + k,
                  scalar_member(input->type));
    }
    for (int k = 0; k < kernel->uses.count; k++) {
        const Use *use = kernel->uses.items[k];
        if (use->role == ROLE_ORDERED) continue;
        if (var_is_constant(use->var))
            declare_constant(e, use->var);
        else if (use->var->type == TYPE_BUFFER)
            declare_buffer(e, use);
        else if (use->role == ROLE_READ)
            emit_line(e, "const %s v%d = S(%d).%c;", var_type(use), k, use->slot,
                      scalar_member(use->var->type));
        else
            emit_line(e, "%s v%d = 0;", var_type(use), k);
        if (use->result >= 0) emit_line(e, "int f%d = 0;", k);
    }
}
