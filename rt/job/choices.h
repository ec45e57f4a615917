// The words that options and the REPL's settings choose between, each list in the order of its enum.
#ifndef VPI_RT_JOB_CHOICES_H
#define VPI_RT_JOB_CHOICES_H

#include "lang/base/arena.h"

#define JIT_CHOICES "auto|tcc|cc|off"         // JitMode
#define DEVICE_CHOICES "auto|cpu|gpu"         // PlaceMode
#define EMIT_CHOICES "c|cuda|ir|loops|passes" // JobAction, from JOB_EMIT_C

// The word's place among them, or -1.
int choice_find(const char *choices, const char *word);
// NULL past the last.
const char *choice_word(Arena *arena, const char *choices, int place);

#endif
