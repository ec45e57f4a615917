// The threads that decode and encode.
#ifndef VPI_RT_MEDIA_THREADS_H
#define VPI_RT_MEDIA_THREADS_H

#include "rt/error.h"

#include <pthread.h>

// The thread takes no signals, so a closed pipe or a file size limit reaches it as an error from write().
bool media_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, Error *error);
// How many threads to use when `wanted` are offered, 0 standing for all cores.
int media_thread_count(int wanted, int most);

#endif
