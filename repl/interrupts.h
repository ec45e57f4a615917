// Signals in a program that goes on after Ctrl-C.
#ifndef VPI_REPL_INTERRUPTS_H
#define VPI_REPL_INTERRUPTS_H

#include <stdatomic.h>

typedef struct {
    atomic_int stop;    // set by SIGINT, SIGTERM and SIGHUP; the owner clears it
    atomic_int leaving; // set by the last two; a later one of them ends the process at once
    atomic_int resized; // set by SIGWINCH
} Interrupts;

Interrupts *interrupts_install(void);

#endif
