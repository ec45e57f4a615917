// The built-in functions of whole vectors and matrices, as GLSL defines them. Matrices lie column by column.
#ifndef VPI_LANG_LOWER_BUILTINS_GEOMETRY_H
#define VPI_LANG_LOWER_BUILTINS_GEOMETRY_H

#include "lang/lower/builtins/builtins.h"
#include "lang/lower/lowerer.h"

// The name gives the type.
Value geometry_construct(Lowerer *l, const BuiltinCall *call);
Value geometry_dot(Lowerer *l, const BuiltinCall *call);
Value geometry_cross(Lowerer *l, const BuiltinCall *call);
Value geometry_length(Lowerer *l, const BuiltinCall *call);
Value geometry_distance(Lowerer *l, const BuiltinCall *call);
Value geometry_normalize(Lowerer *l, const BuiltinCall *call);
Value geometry_reflect(Lowerer *l, const BuiltinCall *call);
Value geometry_refract(Lowerer *l, const BuiltinCall *call);
Value geometry_transpose(Lowerer *l, const BuiltinCall *call);
Value geometry_determinant(Lowerer *l, const BuiltinCall *call);
Value geometry_inverse(Lowerer *l, const BuiltinCall *call);

#endif
