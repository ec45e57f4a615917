#include "rt/media/read/backlog.h"

#include <libavutil/fifo.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST_BYTES = 256 << 20, PACKET_OVERHEAD = 256 };

struct Backlog {
    pthread_mutex_t lock;
    AVFifo *packets;
    int64_t bytes;
    bool claimed, claims_ended, lost;
};

Backlog *backlog_create(void) {
    Backlog *backlog = calloc(1, sizeof *backlog);
    if (!backlog) return NULL;
    backlog->packets = av_fifo_alloc2(64, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW);
    if (!backlog->packets) {
        free(backlog);
        return NULL;
    }
    av_fifo_auto_grow_limit(backlog->packets, MOST_BYTES / PACKET_OVERHEAD * 2);
    pthread_mutex_init(&backlog->lock, NULL);
    return backlog;
}

bool backlog_claim(Backlog *backlog) {
    pthread_mutex_lock(&backlog->lock);
    bool available = !backlog->claimed && !backlog->claims_ended;
    if (available) backlog->claimed = true;
    pthread_mutex_unlock(&backlog->lock);
    return available;
}

void backlog_end_claims(Backlog *backlog) {
    pthread_mutex_lock(&backlog->lock);
    backlog->claims_ended = true;
    pthread_mutex_unlock(&backlog->lock);
}

// `to` may be NULL.
static bool remove_oldest(Backlog *backlog, AVPacket *to) {
    AVPacket *oldest;
    if (av_fifo_read(backlog->packets, (void *)&oldest, 1) < 0) return false;
    backlog->bytes -= oldest->size + PACKET_OVERHEAD;
    if (to) libav.av_packet_move_ref(to, oldest);
    libav.av_packet_free(&oldest);
    return true;
}

void backlog_add(Backlog *backlog, AVPacket *packet) {
    pthread_mutex_lock(&backlog->lock);
    if (backlog->claimed || !backlog->claims_ended) {
        while (backlog->bytes > MOST_BYTES && remove_oldest(backlog, NULL)) backlog->lost = true;
        AVPacket *kept = libav.av_packet_alloc();
        if (kept && av_fifo_write(backlog->packets, (const void *)&kept, 1) >= 0) {
            backlog->bytes += packet->size + PACKET_OVERHEAD;
            libav.av_packet_move_ref(kept, packet);
        } else {
            libav.av_packet_free(&kept);
            backlog->lost = true;
        }
    }
    pthread_mutex_unlock(&backlog->lock);
}

bool backlog_take(Backlog *backlog, AVPacket *packet) {
    pthread_mutex_lock(&backlog->lock);
    bool found = remove_oldest(backlog, packet);
    pthread_mutex_unlock(&backlog->lock);
    return found;
}

bool backlog_lost_any(Backlog *backlog) {
    pthread_mutex_lock(&backlog->lock);
    bool lost = backlog->lost;
    pthread_mutex_unlock(&backlog->lock);
    return lost;
}

void backlog_destroy(Backlog *backlog) {
    if (!backlog) return;
    while (remove_oldest(backlog, NULL)) continue;
    av_fifo_freep2(&backlog->packets);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}
