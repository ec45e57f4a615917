// The narrowest C type that holds each scalar.
#include "lang/emit/emitter.h"

#include "lang/ir/range.h"

// One short of the type's range, so that a counter can reach its count.
static bool fits_int(Range range) {
    return range_fits(range, INT32_MIN, INT32_MAX - 1);
}

bool needs_long(const Instr *value) {
    if (value->op == OP_IV) return !fits_int(value->range);
    return !range_fits(value->range, INT32_MIN, INT32_MAX);
}

static const char *plain_type(IrType type, bool is_long) {
    return type == TYPE_FLOAT            ? "float"
           : type == TYPE_DOUBLE         ? "double"
           : is_long || type != TYPE_INT ? "long long"
                                         : "int";
}

const char *value_type(const Emitter *e, const Instr *value) {
    return plain_type(value->type, needs_long(value) ||
                                       (value->op == OP_EDGE && needs_long(value->args[0]) && e->interior));
}

const char *var_type(const Use *use) {
    return plain_type(use->var->type, !range_fits(use->range, INT32_MIN, INT32_MAX));
}

const char *cell_type(CellType cell) {
    return cell == CELL_BYTE ? "unsigned char" : plain_type(cell_value_type(cell), cell == CELL_LONG);
}
