// What Tab offers.
#ifndef VPI_REPL_COMPLETE_H
#define VPI_REPL_COMPLETE_H

#include "repl/session.h"

// Has readline complete from this session.
void complete_install(Session *session);

#endif
