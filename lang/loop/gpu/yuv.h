// A picture's conversions from and to YUV, inside the kernel that reads its planes or stores them.
#ifndef VPI_LANG_LOOP_GPU_YUV_H
#define VPI_LANG_LOOP_GPU_YUV_H

#include "lang/loop/gpu/thread.h"

// The channel that loads of the buffer take from YUV, or -1.
int yuv_unpacked_channel(const Thread *t, const Var *buffer);
Node *yuv_load(Thread *t, const Instr *load, Node *guard, Node *x, Node *y);
// Whether four pixels at a time may be loaded, and stored.
bool yuv_unpacks_words(const Thread *t);
bool yuv_packs_words(const Thread *t);
// A channel's bytes for the four pixels from a column that is a multiple of 4.
Node *yuv_load_word(Thread *t, int channel, Node *x, Node *y);
// Such words, or single cells, as a colour. `stored` is by use; the other channels are those of the input.
Node *yuv_colour_of(Thread *t, Node *const *stored, bool words, Node *x, Node *y);
// `lower` is the colour of the row that shares chroma with `upper`, or the same.
void yuv_store_words(Thread *t, Node *x, Node *y, Node *upper, Node *lower);
// False when the swept nest still needs a plane that is not in memory.
bool yuv_is_fused(const Thread *t);

#endif
