#include "rt/clip/checkpoints.h"

#include "rt/device/buffer.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT = 12, FIRST_SPACING = 16, MOST_SPACED = 256, MOST_BYTES = 512 << 20 };

// A carried variable, described so that another program can find its own.
typedef struct {
    int block, place; // the FRAMES's id, and the variable's among those that it carries
    uint64_t name;    // a hash, which tells a variable from its history
    int part, id;
    IrType type;
    CellType cell;
    Dtype narrow;
    bool unclamped;
    int64_t first_size[4]; // of a buffer, before the first frame; kernels may rely on it
    Scalar value;
} Saved;

typedef struct Checkpoint {
    struct Checkpoint *older;
    int64_t frame, bytes;
    bool sealed, incomplete;
    Saved *saved;
    int count;
} Checkpoint;

struct Checkpoints {
    pthread_mutex_t lock;
    Checkpoint *newest;
    const Checkpoint *resumed;
    int64_t spacing;
    Saved *starts; // of each block that has begun, for their first sizes
    int start_count;
    bool misfit;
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
        if (checkpoint->saved[k].type == TYPE_BUFFER) buffer_release(checkpoint->saved[k].value.p);
    free(checkpoint->saved), free(checkpoint);
}

void checkpoints_clear(Checkpoints *checkpoints) {
    if (!checkpoints) return;
    checkpoints_forget_after(checkpoints, -1);
    free(checkpoints->starts);
    checkpoints->starts = NULL, checkpoints->start_count = 0;
    checkpoints->spacing = FIRST_SPACING;
}

void checkpoints_forget_after(Checkpoints *checkpoints, int64_t frame) {
    pthread_mutex_lock(&checkpoints->lock);
    for (Checkpoint **link = &checkpoints->newest; *link;) {
        if ((*link)->frame > frame)
            forget(link);
        else
            link = &(*link)->older;
    }
    checkpoints->resumed = NULL;
    pthread_mutex_unlock(&checkpoints->lock);
}

bool checkpoints_misfit(Checkpoints *checkpoints) {
    pthread_mutex_lock(&checkpoints->lock);
    bool misfit = checkpoints->misfit;
    pthread_mutex_unlock(&checkpoints->lock);
    return misfit;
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

static const Checkpoint *latest(const Checkpoints *checkpoints, int64_t frame) {
    const Checkpoint *best = NULL;
    for (const Checkpoint *at = checkpoints->newest; at; at = at->older)
        if (at->sealed && at->frame <= frame && (!best || at->frame > best->frame)) best = at;
    return best;
}

int64_t checkpoints_resume(Checkpoints *checkpoints, int64_t frame) {
    pthread_mutex_lock(&checkpoints->lock);
    for (Checkpoint **link = &checkpoints->newest; *link;) {
        if ((*link)->sealed)
            link = &(*link)->older;
        else
            forget(link);
    }
    const Checkpoint *best = checkpoints->resumed = latest(checkpoints, frame);
    checkpoints->misfit = false;
    pthread_mutex_unlock(&checkpoints->lock);
    return best ? best->frame : 0;
}

static Saved describe(const Instr *frames, int place) {
    const Var *var = frames->loop->carried.items[place];
    uint64_t name = var->history;
    for (const char *at = var->name; at && *at; at++)
        name = (name ^ (uint8_t)*at) * UINT64_C(0x100000001b3) + 2;
    return (Saved){frames->id, place,       name,           var->part, var->id, var->type,
                   var->cell,  var->narrow, var->unclamped, {0},       {0}};
}

// A block's variables stand together, in its own order.
static Saved *starts_of(const Checkpoints *checkpoints, const Instr *frames) {
    for (int k = 0; k < checkpoints->start_count; k++)
        if (checkpoints->starts[k].block == frames->id) return &checkpoints->starts[k];
    return NULL;
}

// `carried` is as the block starts. NULL when memory runs out.
static const Saved *note_starts(Checkpoints *checkpoints, const Instr *frames, const Scalar *carried) {
    int count = frames->loop->carried.count;
    Saved *starts = starts_of(checkpoints, frames);
    if (!starts) {
        starts =
            realloc(checkpoints->starts, (size_t)(checkpoints->start_count + count + 1) * sizeof *starts);
        if (!starts) return NULL;
        checkpoints->starts = starts;
        starts += checkpoints->start_count, checkpoints->start_count += count;
    }
    for (int k = 0; k < count; k++) {
        starts[k] = describe(frames, k);
        const Buffer *buffer = starts[k].type == TYPE_BUFFER ? carried[k].p : NULL;
        if (buffer) memcpy(starts[k].first_size, buffer->shape.size, sizeof starts[k].first_size);
    }
    return starts;
}

void checkpoints_restore(Checkpoints *checkpoints, const Instr *frames, Scalar *carried) {
    pthread_mutex_lock(&checkpoints->lock);
    const Saved *starts = note_starts(checkpoints, frames, carried);
    for (int k = 0; checkpoints->resumed && k < checkpoints->resumed->count; k++) {
        const Saved *saved = &checkpoints->resumed->saved[k];
        if (saved->block == frames->id)
            checkpoints->misfit |= !starts || memcmp(saved->first_size, starts[saved->place].first_size,
                                                     sizeof saved->first_size) != 0;
    }
    const Checkpoint *checkpoint = checkpoints->misfit ? NULL : checkpoints->resumed;
    for (int k = 0; checkpoint && k < checkpoint->count; k++) {
        Saved saved = checkpoint->saved[k];
        if (saved.block != frames->id) continue;
        if (saved.type == TYPE_BUFFER) buffer_release(carried[saved.place].p), buffer_share(saved.value.p);
        carried[saved.place] = saved.value;
    }
    pthread_mutex_unlock(&checkpoints->lock);
}

static Checkpoint *find(const Checkpoints *checkpoints, int64_t frame) {
    Checkpoint *checkpoint = checkpoints->newest;
    while (checkpoint && checkpoint->frame != frame) checkpoint = checkpoint->older;
    return checkpoint;
}

static void add(Checkpoint *checkpoint, Saved saved) {
    Saved *list = realloc(checkpoint->saved, ((size_t)checkpoint->count + 1) * sizeof *list);
    checkpoint->incomplete |= !list;
    if (!list) return;
    checkpoint->saved = list;
    list[checkpoint->count++] = saved;
    const Buffer *buffer = saved.type == TYPE_BUFFER ? buffer_share(saved.value.p) : NULL;
    if (buffer) checkpoint->bytes += (int64_t)shape_bytes(&buffer->shape);
}

void checkpoints_keep(Checkpoints *checkpoints, int64_t frame, const Instr *frames, const Scalar *carried) {
    pthread_mutex_lock(&checkpoints->lock);
    Checkpoint *checkpoint = find(checkpoints, frame);
    if (!checkpoint && (checkpoint = calloc(1, sizeof *checkpoint)))
        checkpoint->frame = frame, checkpoint->older = checkpoints->newest, checkpoints->newest = checkpoint;
    const VarList *vars = &frames->loop->carried;
    const Saved *starts = starts_of(checkpoints, frames);
    for (int k = 0; checkpoint && !checkpoint->sealed && k < vars->count; k++) {
        checkpoint->incomplete |= !starts;
        if (!starts || var_is_total(frames->loop, vars->items[k])) continue;
        Saved saved = starts[k];
        saved.value = carried[k];
        add(checkpoint, saved);
    }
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
    if (checkpoint) checkpoint->sealed |= !checkpoint->incomplete && !checkpoints->misfit;
    while (!thin(checkpoints)) checkpoints->spacing *= 2;
    pthread_mutex_unlock(&checkpoints->lock);
}

// Calls of one function give several variables of one name, which go by the order of their making.
static int by_name(const void *first, const void *second) {
    const Saved *a = first, *b = second;
    return a->name != b->name   ? (a->name > b->name ? 1 : -1)
           : a->part != b->part ? a->part - b->part
                                : a->id - b->id;
}

// A buffer is safe only together with its sizes, so a name passes whole or not at all, less the planes that
// are no longer read. Nothing tells what a list holds. Both are in the order of by_name.
static bool pass_on(Checkpoint *inherited, const Checkpoint *wanted, const Checkpoint *old) {
    const Saved *from = old->saved, *end = from + old->count;
    for (int k = 0; k < wanted->count;) {
        uint64_t name = wanted->saved[k].name;
        while (from < end && from->name < name) from++;
        bool shared = from < end && from->name == name;
        for (; k < wanted->count && wanted->saved[k].name == name; k++) {
            const Saved *to = &wanted->saved[k];
            if (!shared) continue;
            while (from < end && from->name == name && from->part < to->part && from->type == TYPE_BUFFER)
                from++;
            if (from == end || from->name != name || from->part != to->part || from->type != to->type ||
                from->cell != to->cell || from->narrow != to->narrow || from->unclamped != to->unclamped ||
                to->cell == CELL_LIST)
                return false;
            Saved saved = *from++;
            saved.block = to->block, saved.place = to->place, saved.id = to->id;
            add(inherited, saved);
        }
        for (; from < end && from->name == name; from++)
            if (from->type != TYPE_BUFFER) return false;
    }
    return inherited->count && !inherited->incomplete && !wanted->incomplete;
}

static void sort_by_name(const Checkpoint *checkpoint) {
    if (checkpoint->count) qsort(checkpoint->saved, (size_t)checkpoint->count, sizeof(Saved), by_name);
}

void checkpoints_inherit(Checkpoints *checkpoints, const Program *program, Checkpoints *from, int64_t frame) {
    Checkpoint wanted = {0}, *inherited = checkpoints_suit(program) ? calloc(1, sizeof *inherited) : NULL;
    if (!inherited) return;
    EACH_NESTED (instr, program->top)
        for (int k = 0; instr->op == OP_FRAMES && k < instr->loop->carried.count; k++)
            if (!var_is_total(instr->loop, instr->loop->carried.items[k])) add(&wanted, describe(instr, k));
    pthread_mutex_lock(&from->lock);
    const Checkpoint *old = latest(from, frame);
    if (old) sort_by_name(old), sort_by_name(&wanted);
    inherited->sealed = old && old->count && pass_on(inherited, &wanted, old);
    inherited->frame = old ? old->frame : 0;
    pthread_mutex_unlock(&from->lock);
    free(wanted.saved);
    if (!inherited->sealed) forget(&inherited);
    checkpoints->newest = inherited;
}
