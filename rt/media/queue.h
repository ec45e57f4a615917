// A bounded queue of pictures between threads, and the threads at its ends.
#ifndef VPI_RT_MEDIA_QUEUE_H
#define VPI_RT_MEDIA_QUEUE_H

#include "rt/error.h"
#include "rt/media/picture.h"

#include <pthread.h>

enum { QUEUE_MOST = 4 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Picture *pictures[QUEUE_MOST];
    int first, count, capacity;
    bool closed;
} PictureQueue;

void queue_init(PictureQueue *queue, int capacity);
// Waits for room. Takes the picture, also when it fails because the queue is closed.
bool queue_push(PictureQueue *queue, Picture *picture);
// Waits for a picture; NULL once the queue is closed and empty.
Picture *queue_pop(PictureQueue *queue);
// Either end may close it.
void queue_close(PictureQueue *queue);
void queue_destroy(PictureQueue *queue);

// The thread takes no signals, so a closed pipe or a file size limit reaches it as an error from write().
bool media_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, Error *error);
// How many threads to use when `wanted` are offered, 0 standing for all cores.
int media_thread_count(int wanted, int most);

#endif
