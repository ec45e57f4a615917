#include "lang/lower/values/types.h"

const char *kind_phrase(Kind kind) {
    static const char *const phrases[] = {"an error", "a number", "a colour", "a vector", "an image",
                                          "an array", "a stream", "a box",    "a list",   "a table",
                                          "a string", "a tuple",  "a point",  "a size",   "nothing"};
    return phrases[kind];
}

Type list_element_type(Type list) {
    list.kind = list.holds, list.holds = KIND_NONE;
    return list;
}

int type_components(Type type) {
    return type.kind == KIND_COLOUR ? 3 : type.rows ? type.rows * type.columns : 1;
}

Type vector_type(int rows, int columns) {
    if (rows == 1) return (Type){.kind = KIND_NUMBER, .real = true};
    return (Type){.kind = KIND_VECTOR, .real = true, .rows = rows, .columns = columns};
}

Type type_of_element(Type container) {
    if (container.kind == KIND_IMAGE || container.coloured)
        return (Type){.kind = KIND_COLOUR, .real = container.real};
    return container.rows ? vector_type(container.rows, 1)
                          : (Type){.kind = KIND_NUMBER,
                                   .real = container.real,
                                   .wide = container.real && container.wide};
}

Type array_type(Type element, int rank) {
    int rows = element.kind == KIND_NUMBER ? 0 : type_components(element);
    return (Type){.kind = KIND_ARRAY,
                  .real = element.real,
                  .wide = element.wide,
                  .coloured = element.kind == KIND_COLOUR,
                  .rank = rank,
                  .rows = rows,
                  .columns = rows > 0};
}

const char *type_phrase(Lowerer *l, Type type) {
    if (type.kind == KIND_VECTOR)
        return arena_format(l->arena, "a %s%d", type.columns > 1 ? "mat" : "vec", type.rows);
    if (type.holds)
        return arena_format(l->arena, "a list, each element of which is %s",
                            type_phrase(l, list_element_type(type)));
    if (type.kind != KIND_ARRAY || !type.rows) return kind_phrase(type.kind);
    return type.coloured ? "an array of colours" : arena_format(l->arena, "an array of vec%d", type.rows);
}

bool type_fits(Type from, Type to) {
    if (from.kind == KIND_ARRAY && to.kind == KIND_ARRAY) return !from.rows || from.rows == to.rows;
    if (from.kind == KIND_LIST && to.kind == KIND_LIST)
        return !from.holds || type_fits(list_element_type(from), list_element_type(to));
    if (from.table != to.table) return false;
    if (to.kind == KIND_VECTOR && from.kind == KIND_COLOUR) return type_components(to) == 3;
    if (from.kind == KIND_NUMBER) return to.kind <= KIND_VECTOR;
    return from.kind == to.kind && from.rows == to.rows && from.columns == to.columns;
}

Type type_join(Type a, Type b) {
    if (a.kind != b.kind && (a.kind > KIND_COLOUR || b.kind > KIND_COLOUR))
        return a.kind > KIND_COLOUR ? a : b;
    if (a.kind == KIND_TABLE || (a.kind == KIND_LIST && a.holds != b.holds))
        return a.holds || a.table ? a : b;
    Type cells = a.rows ? a : b;
    Kind kind = a.kind > b.kind ? a.kind : b.kind;
    return (Type){.kind = kind,
                  .holds = a.holds,
                  .yuv = a.yuv || b.yuv,
                  .real = a.real || b.real,
                  .wide = (a.wide || b.wide) && kind != KIND_COLOUR,
                  .dtype = a.dtype == b.dtype ? a.dtype : DTYPE_NONE,
                  .alpha = a.alpha || b.alpha,
                  .unclamped = a.unclamped || b.unclamped,
                  .bordered = a.bordered || b.bordered,
                  .coloured = cells.coloured && (b.coloured || b.rows != 3),
                  .rank = a.rank == b.rank ? a.rank : 0,
                  .rows = cells.rows,
                  .columns = cells.columns};
}

Type type_with_dtype(Type array, Dtype dtype) {
    if (array.kind != KIND_ARRAY || !dtype) return array;
    array.dtype = dtype, array.real = dtype_is_real(dtype), array.wide = dtype_bytes(dtype) == 8;
    return array;
}

IrType type_scalar(Type type) {
    return type.kind == KIND_STRING ? TYPE_STRING
           : !type.real             ? TYPE_INT
           : type.wide              ? TYPE_DOUBLE
                                    : TYPE_FLOAT;
}

bool type_is_held(Type type) {
    return (type.kind >= KIND_IMAGE && type.kind <= KIND_STREAM) || type.kind == KIND_LIST;
}

bool type_equal(Type a, Type b) {
    return a.kind == b.kind && a.holds == b.holds && a.yuv == b.yuv && a.wide == b.wide &&
           a.dtype == b.dtype && a.real == b.real && a.alpha == b.alpha && a.bordered == b.bordered &&
           a.unclamped == b.unclamped && a.coloured == b.coloured && a.rank == b.rank && a.rows == b.rows;
}
