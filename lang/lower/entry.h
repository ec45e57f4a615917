// Connects `main` to its caller: reads the inputs and parameters, inlines it, and gives the outputs.
#ifndef VPI_LANG_LOWER_ENTRY_H
#define VPI_LANG_LOWER_ENTRY_H

#include "lang/lower/lowerer.h"

void lower_entry(Lowerer *l, const Namespace *space, const Function *entry);

#endif
