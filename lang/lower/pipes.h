// Lowers a pipe, stage by stage, and places each stage on the CPU or the GPU.
#ifndef VPI_LANG_LOWER_PIPES_H
#define VPI_LANG_LOWER_PIPES_H

#include "lang/lower/lowerer.h"

void lower_pipe(Lowerer *l, const Stmt *stmt);

#endif
