#include "rt/eval/checkpoints.h"

#include <stdlib.h>

enum { RECENT = 12, FIRST_SPACING = 16, MOST_SPACED = 256, MOST_BYTES = 512 << 20 };

typedef struct {
    int block, place; // the FRAMES's id, and the variable's among those that it carries
    bool buffer;
    Scalar value;
} Saved;

typedef struct Checkpoint {
    struct Checkpoint *older;
    int64_t frame, bytes;
    bool sealed, spoilt;
    Saved *saved;
    int count;
} Checkpoint;

struct Checkpoints {
    pthread_mutex_t lock;
    Checkpoint *newest;
    const Checkpoint *resumed;
    int64_t spacing;
};

Checkpoints *checkpoints_create(void) {
    Checkpoints *checkpoints = malloc(sizeof *checkpoints);
    if (checkpoints)
        *checkpoints = (Checkpoints){.lock = PTHREAD_MUTEX_INITIALIZER, .spacing = FIRST_SPACING};
    return checkpoints;
}

static void forget(Checkpoint **link) {
    Checkpoint *checkpoint = *link;
    *link = checkpoint->older;
    for (int k = 0; k < checkpoint->count; k++)
        if (checkpoint->saved[k].buffer) buffer_release(checkpoint->saved[k].value.p);
    free(checkpoint->saved), free(checkpoint);
}

void checkpoints_clear(Checkpoints *checkpoints) {
    if (!checkpoints) return;
    while (checkpoints->newest) forget(&checkpoints->newest);
    checkpoints->resumed = NULL, checkpoints->spacing = FIRST_SPACING;
}

void checkpoints_destroy(Checkpoints *checkpoints) {
    checkpoints_clear(checkpoints);
    free(checkpoints);
}

// Strings and streams end with their run, and a block in a loop is several.
bool checkpoints_suit(const Program *program) {
    bool carries = false;
    EACH_NESTED (instr, program->top) {
        if (instr->op != OP_FRAMES) continue;
        for (int k = 0; k < instr->loop->carried.count; k++) {
            IrType type = instr->loop->carried.items[k]->type;
            if (type == TYPE_STRING || type == TYPE_STREAM) return false;
            carries = true;
        }
        for (const Instr *owner = instr->parent->owner; owner; owner = owner->parent->owner)
            if (owner->loop) return false;
    }
    return carries;
}

int64_t checkpoints_resume(Checkpoints *checkpoints, int64_t frame) {
    const Checkpoint *best = NULL;
    for (Checkpoint **link = &checkpoints->newest; *link;) {
        if (!(*link)->sealed) {
            forget(link);
            continue;
        }
        if ((*link)->frame <= frame && (!best || (*link)->frame > best->frame)) best = *link;
        link = &(*link)->older;
    }
    checkpoints->resumed = best;
    return best ? best->frame : 0;
}

void checkpoints_restore(Checkpoints *checkpoints, const Instr *frames, Scalar *carried) {
    pthread_mutex_lock(&checkpoints->lock);
    const Checkpoint *checkpoint = checkpoints->resumed;
    for (int k = 0; checkpoint && k < checkpoint->count; k++) {
        Saved saved = checkpoint->saved[k];
        if (saved.block != frames->id) continue;
        if (saved.buffer) buffer_release(carried[saved.place].p), buffer_share(saved.value.p);
        carried[saved.place] = saved.value;
    }
    pthread_mutex_unlock(&checkpoints->lock);
}

static Checkpoint *find(const Checkpoints *checkpoints, int64_t frame) {
    Checkpoint *checkpoint = checkpoints->newest;
    while (checkpoint && checkpoint->frame != frame) checkpoint = checkpoint->older;
    return checkpoint;
}

static void add(Checkpoint *checkpoint, const Instr *frames, const Scalar *carried) {
    const VarList *vars = &frames->loop->carried;
    Saved *saved = realloc(checkpoint->saved, (size_t)(checkpoint->count + vars->count + 1) * sizeof *saved);
    checkpoint->spoilt |= !saved;
    if (!saved) return;
    checkpoint->saved = saved;
    for (int k = 0; k < vars->count; k++) {
        if (var_is_total(frames->loop, vars->items[k])) continue;
        Buffer *buffer = vars->items[k]->type == TYPE_BUFFER ? buffer_share(carried[k].p) : NULL;
        saved[checkpoint->count++] = (Saved){frames->id, k, vars->items[k]->type == TYPE_BUFFER, carried[k]};
        if (buffer) checkpoint->bytes += (int64_t)shape_bytes(&buffer->shape);
    }
}

void checkpoints_keep(Checkpoints *checkpoints, int64_t frame, const Instr *frames, const Scalar *carried) {
    pthread_mutex_lock(&checkpoints->lock);
    Checkpoint *checkpoint = find(checkpoints, frame);
    if (!checkpoint && (checkpoint = calloc(1, sizeof *checkpoint)))
        checkpoint->frame = frame, checkpoint->older = checkpoints->newest, checkpoints->newest = checkpoint;
    if (checkpoint && !checkpoint->sealed) add(checkpoint, frames, carried);
    pthread_mutex_unlock(&checkpoints->lock);
}

// Returns whether the spaced ones are now few enough.
static bool thin(Checkpoints *checkpoints) {
    int64_t bytes = 0, recent_bytes = 0;
    int age = 0, spaced = 0;
    for (Checkpoint **link = &checkpoints->newest; *link;) {
        const Checkpoint *checkpoint = *link;
        bool recent = !checkpoint->sealed || checkpoint == checkpoints->resumed ||
                      (age++ < RECENT && recent_bytes < MOST_BYTES / 2);
        if (!recent && checkpoint->frame % checkpoints->spacing) {
            forget(link);
            continue;
        }
        spaced += !recent;
        *(recent ? &recent_bytes : &bytes) += checkpoint->bytes;
        link = &(*link)->older;
    }
    return spaced <= MOST_SPACED && bytes <= MOST_BYTES / 2;
}

void checkpoints_seal(Checkpoints *checkpoints, int64_t frame) {
    pthread_mutex_lock(&checkpoints->lock);
    Checkpoint *checkpoint = find(checkpoints, frame);
    if (checkpoint) checkpoint->sealed = !checkpoint->spoilt;
    while (!thin(checkpoints)) checkpoints->spacing *= 2;
    pthread_mutex_unlock(&checkpoints->lock);
}
