// Names the work that one queue was given between two waits, so that others can tell when it is done.
#ifndef VPI_RT_DEVICE_TICKET_H
#define VPI_RT_DEVICE_TICKET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Zeroed is done.
typedef struct {
    const _Atomic uint64_t *waits; // the queue's count, which lasts as long as the Memory
    uint64_t round;
} Ticket;

static inline bool ticket_is_done(Ticket ticket) {
    return !ticket.waits || *ticket.waits > ticket.round;
}
static inline bool ticket_equal(Ticket a, Ticket b) {
    return a.waits == b.waits && a.round == b.round;
}
// Whether what is queued under `later` cannot run until the work of `earlier` is done.
static inline bool ticket_follows(Ticket later, Ticket earlier) {
    return later.waits == earlier.waits || ticket_is_done(earlier);
}

#endif
