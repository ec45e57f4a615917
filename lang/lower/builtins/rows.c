#include "lang/lower/builtins/rows.h"

#include "lang/lower/buffers/assign_symbol.h"
#include "lang/lower/expressions.h"
#include "lang/lower/values/errors.h"
#include "lang/lower/values/symbols.h"
#include "lang/lower/values/types.h"
#include "lang/lower/values/values.h"

#include <string.h>

void rows_declare(Lowerer *l, Symbol *symbol, Span span) {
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
            lower_error(l, span, "the column '%s' is given twice", name);
    VECTOR_PUSH(l->arena, *row, build_string(&l->b, name));
    VECTOR_PUSH(l->arena, *row, value);
}

// A vector or a colour has a column for each component.
static void add_field(Lowerer *l, InstrList *row, const Expr *field) {
    bool named = field->kind == EXPR_NAMED;
    Value value = lower_expr(l, named ? field->left : field);
    Kind kind = value.type.kind;
    if (!named && field->kind != EXPR_NAME && field->kind != EXPR_FIELD)
        lower_error(l, field->span, "a column needs a name, as in emit(rows, area = w * h)");
    else if (kind == KIND_NUMBER || kind == KIND_STRING)
        add_column(l, row, field->name, value.part[0], field->span);
    else if (kind == KIND_COLOUR || (kind == KIND_VECTOR && value.type.columns == 1))
        for (int k = 0; k < type_components(value.type); k++)
            add_column(
                l, row,
                arena_format(l->arena, "%s_%c", field->name, (kind == KIND_COLOUR ? "rgba" : "xyzw")[k]),
                value.part[k], field->span);
    else if (kind != KIND_NONE)
        lower_error(l, field->span, "a column holds a number, a string, a colour or a vector, not %s",
                    type_phrase(l, value.type));
}

static void note_column(Lowerer *l, RowTable *table, const char *name) {
    for (int k = 0; k < table->columns.count; k++)
        if (strcmp(table->columns.items[k], name) == 0) return;
    VECTOR_PUSH(l->arena, table->columns, name);
}

Value rows_lower_emit(Lowerer *l, const BuiltinCall *call) {
    Value table = find_table(l, call->expr->items.items[0]);
    InstrList row = {0};
    for (int k = 1; k < call->expr->items.count; k++) add_field(l, &row, call->expr->items.items[k]);
    if (!value_expect(l, table, KIND_TABLE, call->expr->items.items[0]->span)) return no_value;
    for (int k = 0; k < row.count; k += 2) note_column(l, table.type.table, row.items[k]->imm.s);
    Instr *print = build_instr(&l->b, OP_PRINT, TYPE_VOID, row.count, row.items);
    print->imm.p = table.type.table, print->turn = l->turn, print->span = call->span;
    return (Value){.type.kind = KIND_NOTHING};
}
