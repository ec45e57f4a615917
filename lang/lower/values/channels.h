// Reads and writes a colour's channels by name, in any of its three spaces. Nothing is stored to an image.
#ifndef VPI_LANG_LOWER_VALUES_CHANNELS_H
#define VPI_LANG_LOWER_VALUES_CHANNELS_H

#include "lang/lower/lowerer.h"

bool channel_exists(const char *name);
void channel_suggest(Suggestion *suggestion);
void channels_list(void (*take)(const char *name));
Instr *channel_read(Lowerer *l, Value colour, const char *name);
// Returns the planes that changed.
unsigned channels_write(Lowerer *l, Value *colour, int count, const char *const *names, Instr *const *values);

#endif
