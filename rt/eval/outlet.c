#include "rt/eval/outlet.h"

#include "rt/thread.h"

#include <math.h>
#include <string.h>

bool outlet_open(Outlet *output, Error *error) {
    if (output->writer || output->arrays) return true;
    if (output->port->kind != PORT_ARRAY)
        return (output->writer = writer_open(output->path, &output->options, error)) != NULL;
    return (output->arrays =
                array_writer_open(output->path, output->port->moving, &output->options.notes, error)) != NULL;
}

Picture *outlet_pack(Outlet *output, const Engine *engine, Link *link, const Frame *frame) {
    const int64_t *size = frame->plane[0]->shape.size;
    Picture *picture = writer_picture(output->writer, (int)size[0], (int)size[1], link->error);
    if (!picture || frame_pack(engine, link, frame, output->options.deep, picture)) return picture;
    picture_release(picture);
    return NULL;
}

bool outlet_put(Outlet *output, Link *link, Picture *picture, FrameTime time) {
    if (output->given++ < output->written) return picture_release(picture), true;
    output->written++;
    double start = thread_clock();
    bool put = writer_put(output->writer, picture, time, link->error);
    ledger_add(link->ledger, "codec", "waiting for the encoder", start, 0);
    return put;
}

bool outlet_put_array(Outlet *output, Link *link, Buffer *array) {
    Buffer *own = buffer_share(array);
    const Shape *shape = &array->shape;
    ArrayData data = {.rank = shape->rank, .is_float = shape->cell == CELL_FLOAT};
    memcpy(data.size, shape->size, sizeof data.size);
    // A rank that the script could not know is that of the dimensions in use.
    while (!output->port->rank && data.rank > 1 && data.size[data.rank - 1] == 1) data.rank--;
    bool put = data.is_float ? buffer_to_write(link, &own) : buffer_to_host(link, own, 0);
    data.cells = own->host.bytes;
    // Back ends differ in a NaN's sign and payload.
    for (int64_t k = 0; put && data.is_float && k < shape->stride[3]; k++)
        if (isnan(((float *)data.cells)[k])) ((float *)data.cells)[k] = NAN;
    put = put && array_writer_put(output->arrays, &data, link->error);
    buffer_release(own);
    return put;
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
