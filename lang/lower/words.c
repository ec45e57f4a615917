#include "lang/lower/words.h"

#include "lang/ir/format.h"
#include "lang/lower/assign_symbol.h"
#include "lang/lower/expressions.h"
#include "lang/lower/faults.h"
#include "lang/lower/symbols.h"
#include "lang/lower/types.h"
#include "lang/lower/values.h"

#include <stdio.h>
#include <string.h>

static void add_words(Lowerer *l, InstrList *words, Value value, Span span) {
    Kind kind = value.type.kind;
    for (int k = 0; kind == KIND_TUPLE && k < value.count; k++) add_words(l, words, value.items[k], span);
    if (kind == KIND_TUPLE || kind == KIND_NONE) return;
    if (kind != KIND_STRING && !value_has_components(value))
        lower_fault(l, span, "only numbers, colours and strings can be printed, not %s", kind_phrase(kind));
    else
        for (int k = 0; k < type_components(value.type); k++) VECTOR_PUSH(l->arena, *words, value.part[k]);
}

Instr *lower_words(Lowerer *l, Op op, const Value *values, int count, Span span) {
    InstrList words = {0};
    for (int k = 0; k < count; k++) add_words(l, &words, values[k], span);
    Instr *instr = build_instr(&l->b, op, TYPE_VOID, words.count, words.items);
    instr->turn = l->turn;
    instr->span = span;
    return instr;
}

Value words_lower_print(Lowerer *l, const BuiltinCall *call) {
    bool muted = false;
    for (const Call *outer = l->call; outer; outer = outer->caller)
        muted |= outer->function && outer->function->muted;
    if (!muted) lower_words(l, OP_PRINT, call->args, call->count, call->span);
    return (Value){.type.kind = KIND_NOTHING};
}

// A library's complaint is about what the script passed to it, so it is shown at that call.
Value words_lower_fail(Lowerer *l, const BuiltinCall *call) {
    Span span = call->span;
    InstrList words = {0}, spaced = {0};
    for (int k = 0; k < call->count; k++) add_words(l, &words, call->args[k], span);
    for (int k = 0; k < words.count; k++) {
        if (k) VECTOR_PUSH(l->arena, spaced, build_string(&l->b, " "));
        VECTOR_PUSH(l->arena, spaced, words.items[k]);
    }
    lower_fail_unless(l, build_int(&l->b, 0), lower_blame(l, span), spaced.count, spaced.items);
    return (Value){.type.kind = KIND_NOTHING};
}

Value words_lower_format(Lowerer *l, const BuiltinCall *call) {
    for (int k = 0; k < call->count; k++)
        if (call->args[k].type.kind == KIND_NONE) return no_value;
    if (!value_expect(l, call->args[0], KIND_STRING, call->span)) return no_value;
    Instr *format = lower_words(l, OP_FORMAT, call->args, call->count, call->span);
    format->type = TYPE_STRING;
    if (format->args[0]->op != OP_CONST) return (Value){.type.kind = KIND_STRING, .part = {format}};
    Text trial = {0};
    char problem[128] = "";
    if (!format_apply(&trial, format, NULL)) snprintf(problem, sizeof problem, "%s", text_string(&trial));
    text_free(&trial);
    if (*problem) return lower_fault(l, call->span, "%s", problem);
    return (Value){.type.kind = KIND_STRING, .part = {format}};
}

void table_declare(Lowerer *l, Symbol *symbol, Span span) {
    Inferred *inferred = symbol->inferred;
    if (!inferred->table) inferred->table = ARENA_NEW(l->lasting, RowTable);
    if (!symbol->written) *inferred->table = (RowTable){.port = -1};
    symbol_assign(l, symbol, (Value){.type = {.kind = KIND_TABLE, .table = inferred->table}}, span);
}

// A function need not be given the table: it also sees those of its callers, by name.
static Value find_table(Lowerer *l, const Expr *expr) {
    if (expr->kind != EXPR_NAME || symbol_find(l, expr->name)) return lower_expr(l, expr);
    for (const Call *call = l->call->caller; call; call = call->caller) {
        Symbol *symbol = table_get(&call->by_name, expr->name);
        if (symbol && symbol->type.kind == KIND_TABLE) return symbol_read(l, symbol);
    }
    return l->checking ? no_value : lower_expr(l, expr);
}

static void add_column(Lowerer *l, InstrList *row, const char *name, Instr *value, Span span) {
    for (int k = 0; k < row->count; k += 2)
        if (strcmp(row->items[k]->imm.s, name) == 0)
            lower_fault(l, span, "the column '%s' is given twice", name);
    VECTOR_PUSH(l->arena, *row, build_string(&l->b, name));
    VECTOR_PUSH(l->arena, *row, value);
}

// A vector or a colour has a column for each component.
static void add_field(Lowerer *l, InstrList *row, const Expr *field) {
    bool named = field->kind == EXPR_NAMED;
    Value value = lower_expr(l, named ? field->left : field);
    Kind kind = value.type.kind;
    if (!named && field->kind != EXPR_NAME && field->kind != EXPR_FIELD)
        lower_fault(l, field->span, "a column needs a name, as in emit(rows, area = w * h)");
    else if (kind == KIND_NUMBER || kind == KIND_STRING)
        add_column(l, row, field->name, value.part[0], field->span);
    else if (kind == KIND_COLOUR || (kind == KIND_VECTOR && value.type.columns == 1))
        for (int k = 0; k < type_components(value.type); k++)
            add_column(
                l, row,
                arena_format(l->arena, "%s_%c", field->name, (kind == KIND_COLOUR ? "rgba" : "xyzw")[k]),
                value.part[k], field->span);
    else if (kind != KIND_NONE)
        lower_fault(l, field->span, "a column holds a number, a string, a colour or a vector, not %s",
                    type_phrase(l, value.type));
}

static void note_column(Lowerer *l, RowTable *table, const char *name) {
    for (int k = 0; k < table->columns.count; k++)
        if (strcmp(table->columns.items[k], name) == 0) return;
    VECTOR_PUSH(l->arena, table->columns, name);
}

Value words_lower_emit(Lowerer *l, const BuiltinCall *call) {
    Value table = find_table(l, call->expr->items.items[0]);
    InstrList row = {0};
    for (int k = 1; k < call->expr->items.count; k++) add_field(l, &row, call->expr->items.items[k]);
    if (!value_expect(l, table, KIND_TABLE, call->expr->items.items[0]->span)) return no_value;
    for (int k = 0; k < row.count; k += 2) note_column(l, table.type.table, row.items[k]->imm.s);
    Instr *print = build_instr(&l->b, OP_PRINT, TYPE_VOID, row.count, row.items);
    print->imm.p = table.type.table, print->turn = l->turn, print->span = call->span;
    return (Value){.type.kind = KIND_NOTHING};
}
