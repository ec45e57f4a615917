// A program's compiled forms.
#ifndef VPI_RT_API_VARIANT_H
#define VPI_RT_API_VARIANT_H

#include "rt/api/handles.h"

// Whether what was compiled can run the values that are given.
bool port_serves(const Port *compiled, const Port *given);
bool variant_serves(const vplang_program *program, const Variant *variant, const Signature *wanted);
// Finds or compiles one. It lasts until it is given back.
Variant *variant_take(vplang_program *program, const Signature *wanted, vplang_error **error);
void variant_give_back(vplang_program *program, Variant *variant);
void variant_free_all(vplang_program *program);

#endif
