#include "rt/media/threads.h"

#include "rt/thread.h"

#include <string.h>

bool media_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, Error *error) {
    int status = thread_start(thread, run, argument);
    return status == 0 || error_set(error, "cannot start a thread: %s", strerror(status));
}

int media_thread_count(int wanted, int most) {
    int count = wanted > 0 ? wanted : thread_available_cores();
    return count < most ? count : most;
}
