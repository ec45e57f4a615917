#include "rt/clip/spool.h"

#include "lang/base/integer.h"
#include "lang/limits.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_IDLE_HEADS = 3,
    NEAR = 64,        // frames that are quicker to read through than to seek over
    SHORTEST_RUN = 32 // that is worth a seek, going backwards
};

struct Head {
    Head *older;
    void *feed;
    int64_t next, end;
    int users; // traversals that it leads, and frames that came from it
    bool spent;
};

struct Spool {
    Clip *clip;
    Budget *budget;
    pthread_mutex_t lock;
    Head *heads; // the one that was used last is first
    Spooled **frames;
    int64_t kept, least, extra; // it has room for the last two
    int64_t count;              // of the clip's frames; INT64_MAX until its end is met
    int64_t sought;             // where the latest head was opened
    int64_t run;                // of a clip that seeks cheaply: how far the latest step back went
    bool keeps_all;
    double *seconds; // of all the frames so far, for a clip that is read once
};

void budget_grow(Budget *budget, int64_t frame_bytes, int64_t *count, int64_t wanted) {
    int64_t more =
        lesser(lesser(wanted, LIMIT_CACHED_FRAMES) - *count, (budget->bytes - budget->used) / frame_bytes);
    if (more > 0) *count += more, budget->used += more * frame_bytes;
}

Spool *spool_create(Clip *clip, Budget *budget, int64_t least, bool keeps_all) {
    Spool *spool = malloc(sizeof *spool);
    Spooled **frames = calloc((size_t)(least + LIMIT_CACHED_FRAMES) * 2, sizeof(Spooled *));
    if (!spool || !frames) return free(spool), free(frames), NULL;
    *spool = (Spool){clip,
                     budget,
                     PTHREAD_MUTEX_INITIALIZER,
                     .frames = frames,
                     .least = least,
                     .count = INT64_MAX,
                     .keeps_all = keeps_all && clip->once};
    return spool;
}

static void forget(Spool *spool, int64_t place) {
    Spooled *frame = spool->frames[place];
    spool->clip->release(frame->feed, frame->packed);
    frame->head->users--;
    free(frame);
    spool->frames[place] = spool->frames[--spool->kept];
}

// A spent head lasts as long as its frames do.
static void close_heads(Spool *spool, int most) {
    int open = 0;
    for (Head **link = &spool->heads; *link;) {
        Head *head = *link;
        head->spent |= ++open > most;
        open -= head->spent;
        if (!head->spent || head->users || (spool->clip->once && most)) {
            link = &head->older;
            continue;
        }
        *link = head->older;
        spool->clip->close(head->feed);
        free(head);
    }
}

void spool_destroy(Spool *spool) {
    if (!spool) return;
    while (spool->kept) forget(spool, 0);
    close_heads(spool, 0);
    spool->budget->used -= spool->extra * spool->clip->frame_bytes;
    free(spool->frames), free(spool->seconds), free(spool);
}

static Head *open_head(Spool *spool, int64_t first, int64_t end, Error *error) {
    Head *head = malloc(sizeof *head);
    if (!head) return error_set(error, "out of memory"), NULL;
    *head = (Head){spool->heads, spool->clip->open(spool->clip, first, end, error), first, end, 0, false};
    if (!head->feed) return free(head), NULL;
    spool->heads = head, spool->sought = first;
    close_heads(spool, MOST_IDLE_HEADS);
    return head;
}

Head *spool_lead(Spool *spool, int64_t first, void **feed, Error *error) {
    pthread_mutex_lock(&spool->lock);
    bool once = spool->clip->once;
    Head *head = once && spool->heads ? spool->heads : open_head(spool, once ? 0 : first, INT64_MAX, error);
    if (head) head->users++, *feed = head->feed;
    pthread_mutex_unlock(&spool->lock);
    return head;
}

void spool_leave(Spool *spool, Head *head) {
    pthread_mutex_lock(&spool->lock);
    head->users--;
    pthread_mutex_unlock(&spool->lock);
}

static Spooled *find(const Spool *spool, int64_t index) {
    for (int64_t k = spool->kept - 1; k >= 0; k--)
        if (spool->frames[k]->time.index == index) return spool->frames[k];
    return NULL;
}

// The frames that go are those furthest from the one that is wanted.
static void make_room(Spool *spool, int64_t wanted) {
    if (spool->keeps_all && spool->kept >= spool->least + spool->extra)
        budget_grow(spool->budget, spool->clip->frame_bytes, &spool->extra, spool->extra + 1);
    while (spool->kept >= spool->least + spool->extra) {
        int64_t furthest = -1, most = -1;
        for (int64_t k = 0; k < spool->kept; k++) {
            int64_t distance = llabs(spool->frames[k]->time.index - wanted);
            if (!spool->frames[k]->users && distance > most) furthest = k, most = distance;
        }
        if (furthest < 0) return;
        forget(spool, furthest);
    }
}

static bool note_time(Spool *spool, FrameTime time) {
    if (!(time.index & (time.index - 1))) {
        double *grown = realloc(spool->seconds, (2 * (size_t)time.index + 1) * sizeof *grown);
        if (!grown) return false;
        spool->seconds = grown;
    }
    spool->seconds[time.index] = time.seconds;
    return true;
}

static ClipStatus read_one(Spool *spool, Head *head, int64_t wanted, Accessor *accessor) {
    Spooled read = {.feed = head->feed, .head = head};
    ClipStatus status = spool->clip->next(head->feed, &read.packed, &read.time, accessor);
    head->spent |= status != CLIP_FRAME || ++head->next == head->end;
    if (status == CLIP_END) spool->count = lesser(spool->count, head->next);
    if (status != CLIP_FRAME) return status;
    bool known = find(spool, read.time.index);
    Spooled *frame =
        known || (spool->clip->once && !note_time(spool, read.time)) ? NULL : malloc(sizeof *frame);
    if (!frame) {
        spool->clip->release(read.feed, read.packed);
        return known ? CLIP_FRAME : (error_set(accessor->error, "out of memory"), CLIP_FAILED);
    }
    make_room(spool, wanted);
    *frame = read, head->users++;
    spool->frames[spool->kept++] = frame;
    return CLIP_FRAME;
}

static int64_t key_before(const FrameIndex *index, int64_t frame) {
    while (frame > 0 && !(index && index->key && index->key[frame])) frame--;
    return frame;
}

// Where a run of frames that ends with this one starts: at a key frame if all of them fit.
static int64_t start_of_run(Spool *spool, const FrameIndex *index, int64_t last) {
    bool seeks = index && index->key;
    int64_t start = seeks || spool->clip->counted ? greater(last - SHORTEST_RUN, 0) : 0;
    if (seeks) start = key_before(index, start);
    // A first step back may be the only one.
    if (spool->clip->seeks_cheaply)
        start = greater(last - (spool->run = lesser(2 * spool->run + 1, LIMIT_CACHED_FRAMES)), 0);
    budget_grow(spool->budget, spool->clip->frame_bytes, &spool->extra, last - start + 1);
    int64_t earliest = last - spool->extra - spool->least / 2;
    for (int64_t frame = earliest; start < earliest && seeks && frame <= last - SHORTEST_RUN; frame++)
        if (index->key[frame]) return frame;
    return greater(start, earliest);
}

static Head *choose_head(Spool *spool, int64_t wanted, Error *error) {
    Clip *clip = spool->clip;
    Head **best = NULL;
    for (Head **link = &spool->heads; *link; link = &(*link)->older)
        if (!(*link)->spent && (*link)->next <= wanted && wanted < (*link)->end &&
            (!best || (*link)->next > (*best)->next))
            best = link;
    if (clip->once && !best && spool->heads)
        return error_set(error,
                         "frame %" PRId64 " is gone: %s can be read only once, and %" PRId64
                         " frames of it are kept; %s",
                         wanted, clip->path ? "a pipe" : "what is fed", spool->least + spool->extra,
                         clip->path ? "use a file, or a larger --cache"
                                    : "give it a length, so that it can be read in any order"),
               NULL;
    if (clip->once && !best) return open_head(spool, 0, INT64_MAX, error);
    bool backwards = wanted < spool->sought && wanted >= spool->sought - NEAR;
    bool far = wanted - (best ? (*best)->next : 0) > NEAR;
    const FrameIndex *index = clip->index && (far || backwards) ? clip->index(clip, error) : NULL;
    if (clip->index && (far || backwards) && !index) return NULL;
    if (index && wanted >= index->count) return spool->count = lesser(spool->count, index->count), NULL;
    if (best && (!far || (!clip->counted && key_before(index, wanted) <= (*best)->next + NEAR))) {
        Head *head = *best;
        *best = head->older, head->older = spool->heads;
        return spool->heads = head;
    }
    return backwards ? open_head(spool, start_of_run(spool, index, wanted), wanted + 1, error)
                     : open_head(spool, wanted, INT64_MAX, error);
}

static ClipStatus reach(Spool *spool, int64_t index, Accessor *accessor) {
    if (index >= spool->count) return CLIP_END;
    Head *head = choose_head(spool, index, accessor->error);
    if (!head) return index >= spool->count ? CLIP_END : CLIP_FAILED;
    ClipStatus status = CLIP_FRAME;
    while (status == CLIP_FRAME && head->next <= index) status = read_one(spool, head, index, accessor);
    close_heads(spool, MOST_IDLE_HEADS);
    return status;
}

ClipStatus spool_take(Spool *spool, int64_t index, Accessor *accessor, Spooled **frame, int64_t *count) {
    pthread_mutex_lock(&spool->lock);
    ClipStatus status = (*frame = find(spool, index)) ? CLIP_FRAME : reach(spool, index, accessor);
    if (status == CLIP_FRAME && !*frame && !(*frame = find(spool, index)))
        error_set(accessor->error, "frame %" PRId64 " cannot be found", index), status = CLIP_FAILED;
    if (*frame) (*frame)->users++;
    *count = spool->count;
    pthread_mutex_unlock(&spool->lock);
    return status;
}

void spool_give_back(Spool *spool, Spooled *frame) {
    pthread_mutex_lock(&spool->lock);
    frame->users--;
    pthread_mutex_unlock(&spool->lock);
}

ClipStatus spool_seconds(Spool *spool, int64_t index, Accessor *accessor, double *seconds) {
    pthread_mutex_lock(&spool->lock);
    ClipStatus status =
        spool->heads && index < spool->heads->next ? CLIP_FRAME : reach(spool, index, accessor);
    if (status == CLIP_FRAME) *seconds = spool->seconds[index];
    pthread_mutex_unlock(&spool->lock);
    return status;
}
