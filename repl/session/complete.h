// What Tab offers.
#ifndef VPI_REPL_SESSION_COMPLETE_H
#define VPI_REPL_SESSION_COMPLETE_H

#include "repl/session/session.h"

// Has readline complete from this session.
void complete_install(Session *session);

#endif
