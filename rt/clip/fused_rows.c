#include "rt/clip/fused_rows.h"

// Whether conversions may be stages of the CPU's pipelines.
static bool fuses_rows(const Worker *worker) {
    const Run *run = worker->traversal->run;
    return run->engine->jit && (worker->task->accessor.on_cpu || !scheduler_may_use_gpu(run->scheduler));
}

// The queue keeps whole only what someone else still holds, so the given planes are let go.
bool fused_rows_pack(Worker *worker, Machine *machine) {
    Scalar *given = machine->given + 4 * (size_t)worker->direct->port;
    Frame frame = {.tags = machine->given_tags[worker->direct->port]};
    Sink *sink = worker->sink;
    const RowConversion *conversion = NULL;
    bool going = true;
    for (int k = 0; k < 4; k++) frame.plane[k] = given[k].p;
    if (machine->caller.held)
        going = sink->pack_held(sink, &machine->caller, &frame, worker->packed, &worker->product);
    else if (fuses_rows(worker) &&
             (worker->product = sink->pack_rows(sink, &frame, worker->packed, &conversion)))
        going =
            scheduler_convert(worker->traversal->run->scheduler, conversion, frame.plane, &machine->caller);
    for (int k = 0; worker->product && k < 4; k++) buffer_release(given[k].p), given[k].p = NULL;
    return going;
}

bool fused_rows_can_take(Worker *worker, const Stream *stream, const Instr *take) {
    if (stream != worker->traversal->root || !stream->clip || !stream->clip->unpack_rows || worker->spooled ||
        !fuses_rows(worker))
        return false;
    if (!worker->row_conversion)
        worker->row_conversion =
            stream->clip->unpack_rows(worker->traversal->feed, worker->packed, &worker->shape, &worker->tags);
    return worker->row_conversion && (take->op == OP_TAGS || (take->var->cell == worker->shape.cell &&
                                                              take->imm.i < worker->row_conversion->planes));
}

bool fused_rows_unpack(const Worker *worker, Machine *machine, Frame *frame) {
    return frame_create(machine->caller.accessor, worker->shape, worker->row_conversion->planes, false,
                        frame) &&
           scheduler_convert(worker->traversal->run->scheduler, worker->row_conversion, frame->plane,
                             &machine->caller);
}
