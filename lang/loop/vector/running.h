// The lanes of a trip that are running, and its bail-outs; see control.c.
#ifndef VPI_LANG_LOOP_VECTOR_RUNNING_H
#define VPI_LANG_LOOP_VECTOR_RUNNING_H

#include "lang/loop/vector/vectoriser.h"

// A part of the running lanes' mask, or NULL for all.
Node *running_mask(Vectoriser *v, int bytes, int part);
Node *running_select(Vectoriser *v, int bytes, int part, Node *value, Node *otherwise);
// A NULL condition always holds.
void running_bail_out_if(Vectoriser *v, Node *condition);

#endif
