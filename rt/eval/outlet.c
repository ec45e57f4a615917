#include "rt/eval/outlet.h"

#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

Outlet outlet_for(const char *path, const Port *port, const EncoderOptions *encoder, const Engine *engine) {
    return (Outlet){.path = path,
                    .port = port,
                    .options = {.encoder = *encoder,
                                .threads = pool_threads(engine->pool),
                                .deep = port->real,
                                .alpha = port->alpha,
                                .still = true,
                                .fps = 25,
                                .stop = engine->stop,
                                .notes = engine->notes}};
}

bool outlet_check_name(const Outlet *output, Error *error) {
    bool array = array_path(output->path);
    return array == (output->port->kind == PORT_ARRAY) ||
           error_set(error,
                     array ? "%s: the output '%s' is not an array, so it takes an image or a video file"
                           : "%s: the output '%s' is an array, so it takes a .npy or a .csv file",
                     output->path, output->port->name);
}

bool outlet_open(Outlet *output, Error *error) {
    if (output->writer || output->arrays || output->receiver.take) return true;
    if (output->port->kind != PORT_ARRAY)
        return (output->writer = writer_open(output->path, &output->options, error)) != NULL;
    return (output->arrays =
                array_writer_open(output->path, output->port->moving, &output->options.notes, error)) != NULL;
}

static void release_shared(void *frame) {
    frame_release(frame);
    free(frame);
}

// Keeps the planes themselves until the picture is released.
static Picture *share_planes(const Frame *frame, Error *error) {
    Frame *shared = malloc(sizeof *shared);
    if (!shared) return error_set(error, "out of memory"), NULL;
    *shared = frame_share(frame);
    return picture_parcel(shared, release_shared, error);
}

Picture *outlet_pack(Outlet *output, const Engine *engine, Link *link, const Frame *frame) {
    if (output->receiver.take) return share_planes(frame, link->error);
    const int64_t *size = frame->plane[0]->shape.size;
    Picture *picture = writer_picture(output->writer, (int)size[0], (int)size[1], link->error);
    if (!picture || frame_pack(engine, link, frame, output->options.deep, picture)) return picture;
    picture_release(picture);
    return NULL;
}

bool outlet_put(Outlet *output, Link *link, Picture *picture, FrameTime time) {
    if (output->receiver.take) {
        const Frame *frame = picture_contents(picture);
        bool taken = output->receiver.take(output->receiver.context, frame, time, link);
        return picture_release(picture), taken;
    }
    if (output->given++ < output->written) return picture_release(picture), true;
    output->written++;
    double start = thread_clock();
    bool put = writer_put(output->writer, picture, time, link->error);
    ledger_add(link->ledger, "codec", "waiting for the encoder", start, 0);
    return put;
}

bool outlet_put_array(Outlet *output, Link *link, Buffer *array) {
    if (output->receiver.take)
        return output->receiver.take(output->receiver.context, &(Frame){{array}}, (FrameTime){0}, link);
    const Shape *shape = &array->shape;
    ArrayData data = {.rank = shape->rank, .is_float = shape->cell == CELL_FLOAT};
    memcpy(data.size, shape->size, sizeof data.size);
    // A rank that the script could not know is that of the dimensions in use.
    while (!output->port->rank && data.rank > 1 && data.size[data.rank - 1] == 1) data.rank--;
    if (!buffer_to_host(link, array, 0)) return false;
    data.cells = array->host.bytes;
    return array_writer_put(output->arrays, &data, link->error);
}

void outlet_rewind(Outlet *output) {
    Error ignored;
    output->given = 0;
    if (strcmp(output->path, "-") == 0) return;
    outlet_close(output, WRITE_DISCARD, &ignored);
    output->written = 0;
}

bool outlet_finish(Outlet *output, Error *error) {
    return output->writer ? writer_finish(output->writer, error)
                          : !output->arrays || array_writer_finish(output->arrays, error);
}

bool outlet_close(Outlet *output, WriteEnding ending, Error *error) {
    bool closed = output->arrays ? array_writer_close(output->arrays, ending, error)
                                 : writer_close(output->writer, ending, error);
    output->writer = NULL;
    output->arrays = NULL;
    return closed;
}
