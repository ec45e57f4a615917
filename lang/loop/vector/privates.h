// Arrays of which each lane has its own. Their cells come and go in 32-bit lanes.
#ifndef VPI_LANG_LOOP_VECTOR_PRIVATES_H
#define VPI_LANG_LOOP_VECTOR_PRIVATES_H

#include "lang/loop/vector/vectoriser.h"

static inline bool is_private_access(const Vectoriser *v, const Instr *access) {
    return use_of(v->kernel, ir_buffer(access))->role == ROLE_PRIVATE;
}

void private_declare(Vectoriser *v, const Use *use);
void private_clear(Vectoriser *v, const Instr *definition);
Node *private_load(Vectoriser *v, const Instr *load, int part);
void private_store(Vectoriser *v, const Instr *store, Node *value, int part);

#endif
