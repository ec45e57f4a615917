// What a script may ask of a stream. Some answers take a pass of their own, once.
#include "lang/ir/apply.h"
#include "rt/eval/pass.h"

// A frame block may change its frame's size and tags, so its first frame is computed to find out.
static bool measure(Machine *machine, Stream *stream) {
    Pass pass;
    Lane lane = {.pass = &pass, .strand = machine->strand};
    Frame frame = {0};
    ClipStatus status =
        pass_open(&pass, machine->strand, stream->root, false) ? lane_advance(&lane) : CLIP_FAILED;
    pass.quiet = true;
    if (status == CLIP_FRAME && !lane_compute(&lane, stream, &frame)) status = CLIP_FAILED;
    if (status != CLIP_FAILED) {
        stream->tags = frame.plane[0] ? frame.tags : stream->root->tags;
        stream->height = frame.plane[0] ? frame.plane[0]->shape.size[1] : stream->root->height;
        stream->width = frame.plane[0] ? frame.plane[0]->shape.size[0] : stream->root->width;
    }
    lane_close(&lane);
    pass_close(&pass, false);
    return status != CLIP_FAILED;
}

// A video's header may be wrong about its length, so its frames are read.
static bool count_frames(Machine *machine, Stream *root) {
    if (!root->clip || root->clip->counted) {
        root->seconds = (double)root->length / root->fps;
        root->count = root->length;
        return true;
    }
    Pass pass;
    Lane lane = {.pass = &pass, .strand = machine->strand};
    int64_t count = 0;
    double last = 0;
    ClipStatus status = pass_open(&pass, machine->strand, root, false) ? CLIP_FRAME : CLIP_FAILED;
    while (status == CLIP_FRAME && (status = lane_advance(&lane)) == CLIP_FRAME)
        count++, last = lane.time.seconds;
    lane_close(&lane);
    pass_close(&pass, false);
    if (status != CLIP_END) return false;
    root->seconds = count ? last + 1 / root->fps : 0;
    root->count = count;
    return true;
}

static bool passes_on(const Stream *stream, StreamFact fact) {
    return stream->kind != STREAM_PORT || fact > FACT_TAGS || (stream->keeps_size && fact != FACT_TAGS);
}

Flow stream_size(Machine *machine, const Instr *size) {
    Stream *stream = machine->caller.vars[size->from->id].p;
    StreamFact fact = (StreamFact)size->imm.i;
    Scalar *result = &machine->caller.values[size->id];
    while (stream && stream->base && passes_on(stream, fact)) stream = stream->base;
    if (!stream) return result->i = 0, FLOW_ON;
    if (fact <= FACT_TAGS && !stream->width && !measure(machine, stream)) return FLOW_FAULT;
    if ((fact == FACT_FRAMES || fact == FACT_DURATION) && !stream->count && !count_frames(machine, stream))
        return FLOW_FAULT;
    if (fact >= FACT_FPS)
        *result = scalar_float((float)(fact == FACT_FPS ? stream->fps : stream->seconds));
    else
        result->i = (int64_t[]){stream->width, stream->height, stream->tags, stream->count}[fact];
    return FLOW_ON;
}
