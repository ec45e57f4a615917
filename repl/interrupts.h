// The signals that stop work, for the command and for its interactive modes.
#ifndef VPI_REPL_INTERRUPTS_H
#define VPI_REPL_INTERRUPTS_H

#include <stdatomic.h>

typedef struct {
    atomic_int stop;    // set by SIGINT, SIGTERM and SIGHUP; the owner clears it
    atomic_int leaving; // set by those that ask to leave; a second such request ends the process at once
    atomic_int resized; // set by SIGWINCH, with CTRL_C_STAYS
} Interrupts;

// Whether SIGINT asks to leave, as SIGTERM and SIGHUP always do.
typedef enum { CTRL_C_LEAVES, CTRL_C_STAYS } InterruptMode;

// A process has one set. A later call changes the mode.
Interrupts *interrupts_install(InterruptMode mode);

#endif
