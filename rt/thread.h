// Starting background threads, and the clock that they time things by.
#ifndef VPI_RT_THREAD_H
#define VPI_RT_THREAD_H

#include <pthread.h>

// Like pthread_create, with a known stack size and with signals left to the main thread.
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
// Seconds on CLOCK_MONOTONIC.
double thread_clock(void);

#endif
