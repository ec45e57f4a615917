#include "repl/preview/footage.h"

#include "repl/stamp.h"
#include "rt/media/convert.h"
#include "rt/thread.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_KEPT = 32,
    FEWEST_KEPT = 4,
    KEPT_BYTES = 256 << 20,
    NEAR = 32, // frames that are quicker to read through than to seek over
    STOP_CHECK_MILLISECONDS = 5
};
// A pipe that is this many seconds ahead of the clock is a recording, and is slowed to its own rate. The
// factor allows for a camera's clock that runs fast.
static const double longest_lead = 1, fastest_clock = 1.001;

typedef struct {
    Picture *picture;
    FrameTime time;
    int users;                 // guarded by the footage's lock; being kept counts as one
    pthread_mutex_t unpacking; // two versions may want it at once, and a GPU's copy is the picture's own
} Kept;

// A reading of the file, and the frame that it gives next.
typedef struct {
    void *feed;
    int64_t next;
} OpenFeed;

struct Footage {
    atomic_int references;
    const char *path;
    Port declared, port;
    Stamp stamp; // when it was opened; zero for a device or standard input
    bool repeatable, live;
    FileSource *file;
    Clip *clip;
    const atomic_int *stop;
    double opened;
    pthread_t thread;
    // Guarded by the lock.
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    Kept *kept[MOST_KEPT]; // the one that was used last is first
    int room;
    OpenFeed idle; // left by the last traversal; the thread's own when live
    Picture *newest;
    double zero; // the time of a live frame 0, or a negative one before there is any
    ClipStatus ending;
    Error error;
};

typedef struct {
    FootageClip *from;
    OpenFeed open_feed;
    int64_t index, end;
} Cursor;

// Under the lock, as are the next two.
static void let_go(Kept *kept) {
    if (!kept) return;
    if (--kept->users <= 1) picture_forget_upload(kept->picture, NULL);
    if (!kept->users) picture_release(kept->picture), free(kept);
}

static Kept *find(Footage *f, int64_t index) {
    for (int k = 0; k < f->room && f->kept[k]; k++) {
        Kept *kept = f->kept[k];
        if (kept->time.index != index) continue;
        memmove(f->kept + 1, f->kept, (size_t)k * sizeof(Kept *));
        return f->kept[0] = kept;
    }
    return NULL;
}

// Takes the picture. NULL when memory runs out.
static Kept *keep(Footage *f, Picture *picture, FrameTime time) {
    Kept *kept = find(f, time.index);
    if (kept || !(kept = malloc(sizeof *kept))) return picture_release(picture), kept;
    *kept = (Kept){picture, time, 1, PTHREAD_MUTEX_INITIALIZER};
    Kept *oldest = f->kept[f->room - 1];
    if (oldest && oldest->users > 1)
        oldest->users--;
    else
        let_go(oldest);
    memmove(f->kept + 1, f->kept, (size_t)(f->room - 1) * sizeof(Kept *));
    return f->kept[0] = kept;
}

void footage_rewind(Footage *f) {
    pthread_mutex_lock(&f->lock);
    // After the end no other picture will come, so the last stays.
    for (int k = 0; k < f->room && f->ending == CLIP_FRAME; k++) let_go(f->kept[k]), f->kept[k] = NULL;
    f->zero = -1;
    pthread_mutex_unlock(&f->lock);
}

static void *follow(void *argument) {
    Footage *f = argument;
    Error error = {""};
    for (ClipStatus status = CLIP_FRAME; status == CLIP_FRAME;) {
        void *picture = NULL;
        FrameTime time = {0};
        status = f->clip->next(f->idle.feed, &picture, &time, &(Accessor){.error = &error});
        while (!*f->stop && time.seconds > (thread_clock() - f->opened) * fastest_clock + longest_lead)
            poll(NULL, 0, STOP_CHECK_MILLISECONDS);
        pthread_mutex_lock(&f->lock);
        if (picture) picture_release(f->newest), f->newest = picture;
        if (status != CLIP_FRAME) f->ending = status, f->error = error;
        pthread_cond_broadcast(&f->arrived);
        pthread_mutex_unlock(&f->lock);
    }
    return NULL;
}

// Under the lock.
static ClipStatus await_live(Cursor *cursor, Kept **kept, Error *error) {
    Footage *f = cursor->from->footage;
    while (!(*kept = find(f, cursor->index)) && !f->newest) {
        if (f->ending != CLIP_FRAME) return *error = f->error, f->ending;
        if (*cursor->from->engine->stop) return CLIP_FAILED;
        thread_wait_briefly(&f->arrived, &f->lock, STOP_CHECK_MILLISECONDS * 1000000L);
    }
    if (*kept) return CLIP_FRAME;
    FrameTime time = picture_time(f->newest);
    if (f->zero < 0) f->zero = time.seconds;
    time.index = cursor->index, time.seconds -= f->zero;
    *kept = keep(f, f->newest, time);
    f->newest = NULL;
    return *kept ? CLIP_FRAME : (error_set(error, "out of memory"), CLIP_FAILED);
}

static bool leads_to(OpenFeed open_feed, int64_t index) {
    return open_feed.feed && open_feed.next <= index && index - open_feed.next <= NEAR;
}

static void close_feed(const Footage *f, OpenFeed *open_feed) {
    if (open_feed->feed) f->clip->close(open_feed->feed);
    *open_feed = (OpenFeed){0};
}

// Is entered and left under the lock, but decodes without it.
static ClipStatus decode(Cursor *cursor, Kept **kept, Accessor *accessor) {
    Footage *f = cursor->from->footage;
    OpenFeed *open_feed = &cursor->open_feed;
    while (!(*kept = find(f, cursor->index))) {
        if (!leads_to(*open_feed, cursor->index) && leads_to(f->idle, cursor->index)) {
            OpenFeed own = *open_feed;
            *open_feed = f->idle, f->idle = own;
        }
        pthread_mutex_unlock(&f->lock);
        if (!leads_to(*open_feed, cursor->index)) {
            close_feed(f, open_feed);
            *open_feed =
                (OpenFeed){f->clip->open(f->clip, cursor->index, INT64_MAX, accessor->error), cursor->index};
        }
        void *picture = NULL;
        FrameTime time = {0};
        ClipStatus status =
            open_feed->feed ? f->clip->next(open_feed->feed, &picture, &time, accessor) : CLIP_FAILED;
        if (status != CLIP_FRAME) close_feed(f, open_feed);
        pthread_mutex_lock(&f->lock);
        if (status != CLIP_FRAME) return status;
        open_feed->next++;
        if (!keep(f, picture, time)) return error_set(accessor->error, "out of memory"), CLIP_FAILED;
    }
    return CLIP_FRAME;
}

static void *cursor_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    Cursor *cursor = malloc(sizeof *cursor);
    if (!cursor) return error_set(error, "out of memory"), NULL;
    *cursor = (Cursor){.from = (FootageClip *)clip, .index = first, .end = end};
    return cursor;
}

static ClipStatus cursor_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    Cursor *cursor = feed;
    Footage *f = cursor->from->footage;
    Kept *kept = NULL;
    if (cursor->index >= cursor->end) return CLIP_END;
    pthread_mutex_lock(&f->lock);
    ClipStatus status =
        f->live ? await_live(cursor, &kept, accessor->error) : decode(cursor, &kept, accessor);
    if (status == CLIP_FRAME) kept->users++, *packed = kept, *time = kept->time, cursor->index++;
    pthread_mutex_unlock(&f->lock);
    return status;
}

static bool cursor_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *packed,
                          Frame *frame) {
    Kept *kept = (Kept *)packed;
    pthread_mutex_lock(&kept->unpacking);
    bool done =
        file_source_unpack(((Cursor *)feed)->from->footage->file, engine, accessor, kept->picture, frame);
    pthread_mutex_unlock(&kept->unpacking);
    return done;
}

static RowConversion *cursor_unpack_rows(void *feed, const void *packed, Shape *shape, Tags *tags) {
    return file_source_unpack_rows(((Cursor *)feed)->from->footage->file, ((const Kept *)packed)->picture,
                                   shape, tags);
}

static void cursor_release(void *feed, void *packed) {
    Footage *f = ((Cursor *)feed)->from->footage;
    pthread_mutex_lock(&f->lock);
    let_go(packed);
    pthread_mutex_unlock(&f->lock);
}

static void cursor_close(void *feed) {
    Cursor *cursor = feed;
    Footage *f = cursor->from->footage;
    OpenFeed older = {0};
    pthread_mutex_lock(&f->lock);
    if (cursor->open_feed.feed) older = f->idle, f->idle = cursor->open_feed;
    pthread_mutex_unlock(&f->lock);
    close_feed(f, &older);
    free(cursor);
}

static const FrameIndex *clip_index(Clip *clip, Error *error) {
    Clip *file = ((FootageClip *)clip)->footage->clip;
    return file->index(file, error);
}

void footage_connect(FootageClip *clip, Footage *f, const Engine *engine) {
    *clip = (FootageClip){*f->clip, {.clip = &clip->clip}, f, engine};
    Clip *own = &clip->clip;
    own->open = cursor_open, own->next = cursor_next, own->close = cursor_close;
    own->unpack = cursor_unpack, own->unpack_rows = cursor_unpack_rows, own->release = cursor_release;
    own->index = f->clip->index ? clip_index : NULL;
    own->live = f->live;
}

// A sequence's files are not looked at one by one, so it is always opened again.
static bool is_unchanged(const Footage *f) {
    return !f->repeatable || (f->stamp.regular && stamps_equal(stamp_of(f->path), f->stamp));
}

static bool serves(const Footage *f, const Port *port) {
    const Port *own = &f->declared;
    return (own->kind == port->kind || (f->port.moving && port->kind <= PORT_STREAM)) &&
           own->unclamped == port->unclamped && own->yuv == port->yuv && own->wide == port->wide;
}

static bool begin(Footage *f, const ReaderOptions *options, const Engine *engine, Error *error) {
    bool named = !options->capture && strcmp(f->path, "-") != 0;
    if (named) f->stamp = stamp_of(f->path);
    f->repeatable = f->stamp.exists ? f->stamp.regular || f->stamp.folder : named;
    if (!(f->file = file_source_open(f->path, &f->port, options, false, error))) return false;
    Accessor accessor = engine_accessor(engine, error);
    bool loaded = file_source_load(f->file, engine, &accessor);
    accessor_close(&accessor);
    if (!loaded || !(f->clip = file_source_get(f->file)->clip)) return loaded;
    int64_t room = KEPT_BYTES / f->clip->frame_bytes;
    f->room = room > MOST_KEPT ? MOST_KEPT : room < FEWEST_KEPT ? FEWEST_KEPT : (int)room;
    if (!f->clip->once) return true;
    if (!(f->idle.feed = f->clip->open(f->clip, 0, INT64_MAX, error))) return false;
    int problem = thread_start(&f->thread, follow, f);
    return (f->live = !problem) || error_set(error, "cannot start a thread: %s", strerror(problem));
}

Footage *footage_open(Footage *before, const char *path, Port *port, const ReaderOptions *options,
                      const Engine *engine, Error *error) {
    if (before && serves(before, port) && is_unchanged(before)) {
        Port declared = *port;
        *port = before->port;
        port->name = declared.name, port->span = declared.span, port->kind = declared.kind;
        return footage_share(before);
    }
    if (before && !before->repeatable)
        return error_set(error, "%s: a pipe or a device cannot be opened again, so '%s' must keep its type",
                         path, port->name),
               NULL;
    Footage *f = malloc(sizeof *f);
    if (!f) return error_set(error, "out of memory"), NULL;
    *f = (Footage){.references = 1,
                   .path = path,
                   .declared = *port,
                   .port = *port,
                   .stop = options->stop,
                   .opened = thread_clock(),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .arrived = PTHREAD_COND_INITIALIZER,
                   .zero = -1};
    if (begin(f, options, engine, error)) return *port = f->port, f;
    footage_release(f);
    return NULL;
}

Footage *footage_share(Footage *f) {
    f->references++;
    return f;
}

void footage_release(Footage *f) {
    if (!f || --f->references) return;
    if (f->live) pthread_join(f->thread, NULL);
    close_feed(f, &f->idle);
    for (int k = 0; k < f->room; k++) let_go(f->kept[k]);
    picture_release(f->newest);
    file_source_close(f->file);
    free(f);
}

FileSource *footage_file(const Footage *f) {
    return f->file;
}

bool footage_is_live(const Footage *f) {
    return f->live;
}

const char *footage_path_of(const void *feed) {
    return ((const Cursor *)feed)->from->footage->path;
}
