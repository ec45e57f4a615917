// An iteration's own variables. Each is declared before it is read or assigned, and lanes that are not
// running keep their values.
#ifndef VPI_LANG_LOOP_VECTOR_VARIABLES_H
#define VPI_LANG_LOOP_VECTOR_VARIABLES_H

#include "lang/loop/vector/vectoriser.h"

void variable_declare(Vectoriser *v, const Use *use);
void variable_get(Vectoriser *v, const Instr *instr);
void variable_assign(Vectoriser *v, const Instr *instr);

#endif
