// Rewrites of single pure operations.
#ifndef VPI_LANG_PASS_ALGEBRA_H
#define VPI_LANG_PASS_ALGEBRA_H

#include "lang/ir/build.h"

// An existing value or a new, detached one that equals the detached `instr`; NULL when none is simpler.
Instr *algebra_rewrite(Builder *builder, Instr *instr);

#endif
