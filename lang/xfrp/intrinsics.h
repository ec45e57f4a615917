// Calls that only a translated module can make, since no script can spell their names. They trust their
// arguments.
#ifndef VPI_LANG_XFRP_INTRINSICS_H
#define VPI_LANG_XFRP_INTRINSICS_H

#include "lang/lower/lowerer.h"

static inline bool intrinsic_exists(const char *name) {
    return name[0] == '#';
}
Value lower_intrinsic(Lowerer *l, const Expr *call);

#endif
