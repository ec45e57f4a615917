// What a script may ask of a stream.
#include "lang/ir/apply.h"
#include "rt/clip/timeline.h"
#include "rt/clip/traversal.h"

// A frame block may change its frame's size and tags, so its first frame is computed to find out.
static bool measure(Machine *machine, Stream *stream) {
    Traversal traversal;
    Worker worker = {.traversal = &traversal, .task = machine->task};
    Frame frame = {0};
    ClipStatus status = traversal_open(&traversal, machine->task, stream->root, TRAVERSAL_WHOLE)
                            ? worker_advance(&worker)
                            : CLIP_FAILED;
    traversal.quiet = true;
    if (status == CLIP_FRAME && !worker_compute(&worker, stream, &frame)) status = CLIP_FAILED;
    if (status != CLIP_FAILED) {
        stream->tags = frame.plane[0] ? frame.tags : stream->root->tags;
        stream->height = frame.plane[0] ? frame.plane[0]->shape.size[1] : stream->root->height;
        stream->width = frame.plane[0] ? frame.plane[0]->shape.size[0] : stream->root->width;
        stream->measured = true;
    }
    worker_close(&worker);
    traversal_close(&traversal, false);
    return status != CLIP_FAILED;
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
    double seconds = 0;
    int64_t count = 0;

    bool known = fact == FACT_FRAMES     ? root_count(machine->task, stream, &count)
                 : fact == FACT_DURATION ? root_duration(machine->task, stream, &seconds)
                                         : fact == FACT_FPS || stream->measured || measure(machine, stream);
    if (!known) return fault_at(machine, size);
    if (fact >= FACT_FPS) *result = scalar_float((float)(fact == FACT_FPS ? stream->fps : seconds));
    if (fact < FACT_FPS) result->i = (int64_t[]){stream->width, stream->height, stream->tags, count}[fact];
    return FLOW_ON;
}

Flow stream_frame_at(Machine *machine, const Instr *instr) {
    const Stream *stream = stream_in(machine, instr);
    Scalar *values = machine->caller.values;
    int64_t count = 0;
    if (!stream) return FLOW_FAULT;
    if (!root_frames_before(machine->task, stream->root, values[instr->args[0]->id].d + TIME_SLACK, &count))
        return fault_at(machine, instr);
    values[instr->id].i = count - 1;
    return FLOW_ON;
}
