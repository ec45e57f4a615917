#include "rt/media/queue.h"

void queue_init(PictureQueue *queue, int capacity) {
    *queue = (PictureQueue){.capacity = capacity};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

bool queue_push(PictureQueue *queue, Picture *picture) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->closed && queue->count == queue->capacity)
        pthread_cond_wait(&queue->changed, &queue->lock);
    bool open = !queue->closed;
    if (open) queue->pictures[(queue->first + queue->count++) % QUEUE_MOST] = picture;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (!open) picture_release(picture);
    return open;
}

Picture *queue_pop(PictureQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->closed && queue->count == 0) pthread_cond_wait(&queue->changed, &queue->lock);
    Picture *picture = NULL;
    if (queue->count) {
        picture = queue->pictures[queue->first];
        queue->first = (queue->first + 1) % QUEUE_MOST;
        queue->count--;
    }
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return picture;
}

void queue_close(PictureQueue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void queue_destroy(PictureQueue *queue) {
    for (int i = 0; i < queue->count; i++) picture_release(queue->pictures[(queue->first + i) % QUEUE_MOST]);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}
