#include "lang/lower/values/errors.h"

#include "lang/limits.h"

const Value no_value = {.type.kind = KIND_NONE};

Value lower_error(Lowerer *l, Span span, const char *format, ...) {
    if (l->halted) return no_value;
    va_list args;
    va_start(args, format);
    const char *message = arena_vformat(l->arena, format, args);
    va_end(args);
    // A library has no mistakes to show, so its first error is reported at the script's call.
    const Call *entry = NULL;
    for (const Call *call = l->call; call && call->function && call->space->built_in; call = call->caller)
        entry = call;
    if (entry) {
        const Diagnostics *diag = l->diag;
        const Span *last = diag->list.count ? &diag->list.items[diag->list.count - 1].span : NULL;
        if (!diag->errors || !last || !span_same_place(*last, entry->span))
            diag_error(l->diag, entry->span, "in '%s': %s", entry->function->name, message);
        return no_value;
    }
    diag_error(l->diag, span, "%s", message);
    // The cause of an error in a function is often what it was given.
    const Call *call = l->call;
    if (call && call->function && call->caller && call->caller->function && call->span.offset != span.offset)
        diag_note(l->diag, call->span, "in this call of '%s'", call->function->name);
    return no_value;
}

Span lower_blame(const Lowerer *l, Span span) {
    for (const Call *call = l->call; call->caller && call->space->built_in; call = call->caller)
        span = call->span;
    return span;
}

bool lower_checks_bounds(const Lowerer *l) {
    return l->options->bounds && !l->call->space->built_in;
}

bool lower_enter(Lowerer *l, Span span) {
    if (l->depth >= LIMIT_NESTING)
        lower_error(l, span, "nested too deeply: the limit is %d levels, counted through calls",
                    LIMIT_NESTING);
    else if (l->b.program->value_count + l->work++ > LIMIT_INSTRUCTIONS)
        lower_error(l, span,
                    "the program is too large: with its calls expanded, it passes the limit of %d operations",
                    LIMIT_INSTRUCTIONS);
    else if (!l->halted)
        return ++l->depth;
    l->halted = true;
    return false;
}

void lower_fail_unless(Lowerer *l, Instr *condition, Span span, int count, Instr *const *message) {
    if (ir_is_int(condition, 1)) return;
    Builder failing = builder_in(&l->b, build_if(&l->b, condition)->other);
    failing.span = span;
    build_instr(&failing, OP_FAIL, TYPE_VOID, count, message);
}

void lower_require_same(Lowerer *l, const char *complaint, Instr *const *a, Instr *const *b, int rank,
                        Span span) {
    Instr *same = build_int(&l->b, 1), *message[16];
    int count = 0;
    for (int d = 0; d < rank; d++) {
        Instr *equal = build_op2(&l->b, OP_EQ, a[d], b[d]);
        same = d ? build_op2(&l->b, OP_AND, same, equal) : equal;
    }
    for (int n = 0; n < 2 * rank; n++) {
        message[count++] = build_string(&l->b, n == 0 ? complaint : n == rank ? " and " : "x");
        message[count++] = n < rank ? a[n] : b[n - rank];
    }
    lower_fail_unless(l, same, span, count, message);
}
