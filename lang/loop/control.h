// Builds a trip's statements under the mask of the running lanes, and its bail-outs.
#ifndef VPI_LANG_LOOP_CONTROL_H
#define VPI_LANG_LOOP_CONTROL_H

#include "lang/loop/vectoriser.h"

void control_trip(Vectoriser *v);
// A NULL condition always holds.
void control_bail_out_if(Vectoriser *v, Node *condition);
Node *control_where_running(Vectoriser *v, int bytes, int part, Node *value, Node *otherwise);
// A part of the running lanes' mask, or NULL for all.
Node *control_mask(Vectoriser *v, int bytes, int part);

#endif
