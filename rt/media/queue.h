// A bounded queue of pictures between threads.
#ifndef VPI_RT_MEDIA_QUEUE_H
#define VPI_RT_MEDIA_QUEUE_H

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

#endif
