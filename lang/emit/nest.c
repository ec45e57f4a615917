// The loop IR as text: C with GCC's vector extensions, C for libtcc with calls of the row primitives, or
// CUDA.
#include "lang/emit/nest.h"

#include "lang/ir/range.h"

typedef struct {
    Emitter *e;
    const Nest *nest;
    bool strips;
    bool in_trip; // strips are only as long as the row has room for
} Printer;

// So that scalar operations are written by the same code as a kernel's own.
static Instr as_instr(const Printer *p, const Node *node) {
    Instr instr = {.op = node->kind == NODE_NUMBER    ? OP_CONST
                         : node->kind == NODE_COUNTER ? OP_IV
                                                      : OP_GET,
                   .type = node->type,
                   .imm = node->imm,
                   .id = node->id};
    instr.range = node->kind == NODE_NUMBER           ? range_of_instr(&instr)
                  : p->nest->target == TARGET_THREADS ? node->range
                                                      : range_any();
    return instr;
}

static Snippet text_of(const Printer *p, const Node *node) {
    if (node->in_place) return text_of(p, node->args[0]);
    if (node->vector && p->strips) return snippet("strips + %d", node->strip * p->nest->strip_bytes);
    Instr instr = as_instr(p, node);
    return operand(p->e, &instr);
}

static Snippet type_name(const Printer *p, const Node *node) {
    if (node->vector)
        return snippet(p->nest->target != TARGET_THREADS ? "Vp" : node->quad ? "uint4" : "unsigned");
    if (node->type == TYPE_BUFFER)
        return snippet("%s%s *", node->constant ? "const " : "", cell_type(node->cell));
    Instr instr = as_instr(p, node);
    return snippet("%s", value_type(p->e, &instr));
}

static void define(const Printer *p, const Node *node, const char *value) {
    Snippet type = type_name(p, node);
    if (node->type == TYPE_VOID && !node->vector)
        emit_line(p->e, "%s;", value);
    else if (node->type != TYPE_BUFFER)
        emit_line(p->e, "const %s t%d = %s;", type.text, node->id, value);
    else
        emit_line(p->e, "%s%st%d = (%s)(%s);", type.text, node->kind == NODE_NAME ? "__restrict__ " : "",
                  node->id, type.text, value);
}

static void print_scalar(const Printer *p, const Node *node) {
    // gcc 12 turns (float)(int)x into truncf(x), which gives -0 for -0.5. It cannot see that `zero` is 0.
    if (node->op == OP_TO_FLOAT && node->args[0]->type == TYPE_INT && p->e->dialect == DIALECT_C) {
        define(p, node, snippet("(float)(%s ^ zero)", text_of(p, node->args[0]).text).text);
        return;
    }
    Instr instr = as_instr(p, node), operands[3], *args[3];
    for (int k = 0; k < node->count; k++) operands[k] = as_instr(p, node->args[k]), args[k] = &operands[k];
    instr.op = node->op, instr.count = node->count, instr.args = args;
    emit_pure(p->e, &instr);
}

static Snippet arguments(const Printer *p, const Node *node, Snippet first) {
    for (int k = 0; k < node->count; k++)
        first = snippet("%s%s%s", first.text, first.text[0] ? ", " : "", text_of(p, node->args[k]).text);
    return first;
}

static Snippet strip_length(const Printer *p) {
    return p->in_trip ? text_of(p, p->nest->bytes) : snippet("%d", p->nest->strip_bytes);
}

static void print_vector(const Printer *p, const Node *node) {
    const char *name = vector_info[node->vector_op].spelling, *lane = lane_names[node->lane];
    if (!p->strips) {
        Snippet value =
            snippet("vp_%s(%s)", name, arguments(p, node, snippet("%s, %d", lane, node->position)).text);
        define(p, node, node->pinned ? snippet("vp_opaque(%s)", value.text).text : value.text);
        return;
    }
    Snippet first = snippet("%s, %s", node->vector ? text_of(p, node).text : "0", strip_length(p).text);
    Snippet call = snippet("vp_row_%s_%s(%s)", name, lane, arguments(p, node, first).text);
    if (node->vector)
        emit_line(p->e, "%s;", call.text);
    else
        define(p, node, call.text);
}

static void print_copy(const Printer *p, const Node *to, const Node *from) {
    if (!to->vector || !p->strips)
        emit_line(p->e, "%s%st%d = %s;", to->kind == NODE_GET ? type_name(p, to).text : "",
                  to->kind == NODE_GET ? " " : "", to->id, text_of(p, from).text);
    else if (from->in_place || to->strip != from->strip)
        emit_line(p->e, "vp_row_copy_u32(%s, %s, %s);", text_of(p, to).text, strip_length(p).text,
                  text_of(p, from).text);
}

static void print_call(const Printer *p, const Node *node) {
    Snippet room = {""};
    if (node->imm.i) {
        emit_line(p->e, "char room%d[%d * %s + %d];", node->id, (int)node->imm.i,
                  p->strips ? NAME_STRIP_BYTES : NAME_VECTOR_BYTES, ROOM_SLACK);
        room = snippet("VP_ALIGNED(room%d)", node->id);
    }
    define(p, node, snippet("vp_%s(%s)", node->text, arguments(p, node, room).text).text);
}

static void print_table(const Printer *p, const Node *node) {
    // Zeros that are not `const` take no room in the file.
    emit_line(p->e, "static %sunsigned table%d[%d] __attribute__((aligned(64))) = {",
              node->words ? "const " : "", node->id, (int)node->imm.i);
    if (!node->words) emit_line(p->e, "0");
    for (int k = 0; node->words && k < node->imm.i; k++)
        text_format(p->e->out, "0x%X,%s", node->words[k], k % 8 == 7 ? "\n" : " ");
    emit_line(p->e, "};");
    define(p, node, snippet(node->type == TYPE_BUFFER ? "table%d" : "(long long)table%d", node->id).text);
}

static void print_access(const Printer *p, const Node *node) {
    static const char *const atomics[] = {[OP_ADD] = "atomicAdd",
                                          [OP_AND] = "atomicAnd",
                                          [OP_OR] = "atomicOr",
                                          [OP_MIN] = "atomicMin",
                                          [OP_MAX] = "atomicMax"};
    bool guarded = !node_is_int(node->args[0], 1);
    Snippet guard = text_of(p, node->args[0]);
    Snippet cell = snippet("%s[%s]", text_of(p, node->args[1]).text, text_of(p, node->args[2]).text);
    if (node->kind == NODE_LOAD) {
        define(p, node, guarded ? snippet("%s ? %s : 0", guard.text, cell.text).text : cell.text);
        return;
    }
    Snippet value = snippet("(%s)%s", cell_type(node->args[1]->cell), text_of(p, node->args[3]).text);
    Snippet store = node->kind == NODE_STORE
                        ? snippet("%s = %s", cell.text, value.text)
                        : snippet("%s(&%s, %s)", atomics[node->op], cell.text, value.text);
    define(p, node, guarded ? snippet("if (%s) %s", guard.text, store.text).text : store.text);
}

static void print_for(const Printer *p, const Node *loop) {
    const Node *counter = loop->body->first;
    if (loop->imm.i) emit_line(p->e, "#pragma unroll %d", (int)loop->imm.i);
    emit_line(p->e, "for (%s t%d = %s; t%d < %s; t%d += %s) {", type_name(p, counter).text, counter->id,
              text_of(p, loop->args[0]).text, counter->id, text_of(p, loop->args[1]).text, counter->id,
              text_of(p, loop->args[2]).text);
}

static void print_body(Printer *p, const Body *body);

static void print_nested(Printer *p, const Node *node) {
    if (node->kind == NODE_IF)
        emit_line(p->e, "if (%s) {", text_of(p, node->args[0]).text);
    else if (node->kind == NODE_FOR)
        print_for(p, node);
    else
        emit_line(p->e, node->kind == NODE_LOOP ? "for (;;) {" : "{");
    print_body(p, node->body);
    if (node->other) emit_line(p->e, "} else {");
    print_body(p, node->other);
    if (node->kind == NODE_IF || node->kind == NODE_FOR)
        emit_line(p->e, "}");
    else
        emit_line(p->e, "} end%d:;", node->id);
}

static void print_node(Printer *p, const Node *node) {
    if (node->in_place) return;
    Snippet first = node->count ? text_of(p, node->args[0]) : (Snippet){""};
    switch (node->kind) {
    case NODE_NAME: define(p, node, node->text); break;
    case NODE_SCALAR: print_scalar(p, node); break;
    case NODE_BITS: define(p, node, snippet("vp_bits(%s)", first.text).text); break;
    case NODE_READ: {
        Snippet own = type_name(p, node);
        const char *type = node->type != TYPE_INT || node->imm.i == 8 ? own.text
                           : node->imm.i == 1                         ? "unsigned char"
                                                                      : "int";
        define(p, node, snippet("*(const %s *)%s", type, first.text).text);
        break;
    }
    case NODE_VECTOR: print_vector(p, node); break;
    case NODE_TABLE: print_table(p, node); break;
    case NODE_CALL: print_call(p, node); break;
    case NODE_VARIABLE:
        if (!node->vector || !p->strips) emit_line(p->e, "%s t%d;", type_name(p, node).text, node->id);
        p->in_trip |= node == p->nest->bytes;
        break;
    case NODE_GET: print_copy(p, node, node->args[0]); break;
    case NODE_SET: print_copy(p, node->args[0], node->args[1]); break;
    case NODE_EXIT: emit_line(p->e, "goto end%d;", node->target->id); break;
    case NODE_POLL: emit_line(p->e, "if (*c->stop) return;"); break;
    case NODE_FENCE: emit_line(p->e, "VP_FENCE;"); break;
    case NODE_ITERATE:
        emit_line(p->e, "if (!iterate(%s)) return;", arguments(p, node, (Snippet){"slots, c"}).text);
        break;
    case NODE_COUNTER: break;
    case NODE_ASSUME: define(p, node, first.text); break;
    case NODE_ARRAY:
        emit_line(p->e, "%s%s t%d[%d];", node->in_block ? "__shared__ " : "", cell_type(node->cell), node->id,
                  (int)node->imm.i);
        break;
    case NODE_LOAD:
    case NODE_STORE:
    case NODE_ATOMIC: print_access(p, node); break;
    case NODE_BARRIER: emit_line(p->e, "__syncthreads();"); break;
    default: print_nested(p, node); break;
    }
}

static void print_body(Printer *p, const Body *body) {
    bool outer = p->in_trip;
    EACH_NODE(node, body) print_node(p, node);
    p->in_trip = outer;
}

static void declare_primitives(Emitter *e, const Body *body, bool (*declared)[LANE_F32 + 1]) {
    EACH_NODE(node, body) {
        declare_primitives(e, node->body, declared);
        declare_primitives(e, node->other, declared);
        if (node->kind != NODE_VECTOR || declared[node->vector_op][node->lane]) continue;
        declared[node->vector_op][node->lane] = true;
        text_format(e->out, "long long vp_row_%s_%s(long long, long long",
                    vector_info[node->vector_op].spelling, lane_names[node->lane]);
        for (int k = 0; k < node->count; k++) text_add(e->out, ", long long");
        text_add(e->out, ");\n");
    }
}

void emit_nest_body(Emitter *e, const Nest *nest) {
    print_body(&(Printer){e, nest, false, false}, nest->top);
}

void emit_nest(Emitter *e, const Nest *nest) {
    Printer p = {e, nest, nest->target == TARGET_STRIPS, false};
    if (nest->top && p.strips) {
        bool declared[VECTOR_OP_COUNT][LANE_F32 + 1] = {{false}};
        declare_primitives(e, nest->top, declared);
        emit_line(e, "#undef " NAME_STRIP_BYTES "\n#define " NAME_STRIP_BYTES " %d", nest->strip_bytes);
    }
    emit_line(e, "void vp_kernel(const void *arguments, void *chunk) {");
    emit_line(e, "const Scalar *slots = arguments;");
    emit_line(e, "Chunk *c = chunk;");
    if (!nest->top) {
        emit_line(e, "iterate(slots, c, c->left, c->right, c->top, c->bottom);");
    } else {
        emit_line(e, "const long long zero = c->bottom >> 63;");
        if (p.strips) emit_line(e, "char room[%d];", nest->strips * nest->strip_bytes + VECTOR_BYTES);
        if (p.strips) emit_line(e, "const long long strips = VP_ALIGNED(room);");
        print_body(&p, nest->top);
    }
    emit_line(e, "}");
}
