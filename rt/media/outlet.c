#include "rt/media/outlet.h"

#include "rt/media/convert.h"
#include "rt/media/inlet.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

bool outlet_check_name(const Outlet *output, Error *error) {
    if (output->port->kind == PORT_TABLE)
        return table_path(output->path) ||
               error_set(error, "%s: the output '%s' is a table, so it takes a .csv or a .jsonl file",
                         output->path, output->port->name);
    bool array = array_path(output->path);
    return array == (output->port->kind == PORT_ARRAY) || array_path_may_be_image(output->path) ||
           error_set(error,
                     array ? "%s: the output '%s' is not an array, so it takes an image or a video file"
                           : "%s: the output '%s' is an array, so it takes a .npy or a .csv file",
                     output->path, output->port->name);
}

bool outlet_open(Outlet *output, Error *error) {
    if (output->writer || output->arrays || output->table) return true;
    if (output->port->kind == PORT_TABLE)
        return (output->table =
                    table_writer_open(output->path, output->port->table, &output->options, error)) != NULL;
    if (output->port->kind != PORT_ARRAY)
        return (output->writer = writer_open(output->path, &output->options, error)) != NULL;
    return (output->arrays =
                array_writer_open(output->path, output->port->moving, &output->options.notes, error)) != NULL;
}

static bool start_pass(Sink *sink, const SinkStart *start, Error *error) {
    Outlet *output = (Outlet *)sink;
    if (output->writer) return true;
    output->options.follow = start->feed ? feed_follow(start->feed) : NULL;
    output->options.fps = start->fps;
    output->options.trimmed = start->trimmed;
    output->options.still = start->still;
    return outlet_open(output, error);
}

static void *pack(Sink *sink, const Engine *engine, Link *link, const Frame *frame) {
    const Outlet *output = (Outlet *)sink;
    const int64_t *size = frame->plane[0]->shape.size;
    Picture *picture = writer_picture(output->writer, (int)size[0], (int)size[1], link->error);
    if (!picture || frame_pack(engine, link, frame, output->port->real, picture)) return picture;
    picture_release(picture);
    return NULL;
}

static bool put_picture(Outlet *output, Link *link, Picture *picture, FrameTime time) {
    if (output->given++ < output->written) return picture_release(picture), true;
    output->written++;
    double start = thread_clock();
    bool taken = writer_put(output->writer, picture, time, link->error);
    ledger_add(link->ledger, "codec", "waiting for the encoder", start, 0);
    return taken;
}

static bool put_array(Outlet *output, Link *link, Buffer *array) {
    const Shape *shape = &array->shape;
    ArrayData data = {.rank = shape->rank,
                      .is_float = output->port->real,
                      .wide = output->port->wide,
                      .dtype = output->port->dtype};
    memcpy(data.size, shape->size, sizeof data.size);
    // A rank that the script could not know is that of the dimensions in use.
    while (!output->port->rank && data.rank > 1 && data.size[data.rank - 1] == 1) data.rank--;
    if (!buffer_to_host(link, array, 0)) return false;
    data.cells = array->host.bytes;
    return array_writer_put(output->arrays, &data, link->error);
}

static bool put(Sink *sink, Link *link, const Frame *frame, void *picture, FrameTime time) {
    return picture ? put_picture((Outlet *)sink, link, picture, time)
                   : put_array((Outlet *)sink, link, frame->plane[0]);
}

static void drop(void *picture) {
    picture_release(picture);
}

static bool add_rows(Sink *sink, const char *rows, Error *error) {
    Outlet *output = (Outlet *)sink;
    int64_t length = (int64_t)strlen(rows), skipped = output->written - output->given;
    output->given += length;
    if (skipped >= length) return true;
    output->written = output->given;
    return table_writer_put(output->table, rows + skipped, error);
}

Outlet outlet_for(const char *path, const Port *port, const EncoderOptions *encoder, const Engine *engine) {
    return (Outlet){.sink = {put, start_pass, pack, drop, .add_rows = add_rows},
                    .path = path,
                    .port = port,
                    .options = {.encoder = *encoder,
                                .threads = pool_threads(engine->pool),
                                .deep = port->real && !port->shallow,
                                .alpha = port->alpha,
                                .unclamped = port->unclamped,
                                .still = true,
                                .fps = 25,
                                .stop = engine->stop,
                                .notes = engine->notes}};
}

bool outlet_write(Outlet *output, const Engine *engine, Link *link, const Frame *frame) {
    if (output->port->kind == PORT_ARRAY) return put_array(output, link, frame->plane[0]);
    Picture *picture = pack(&output->sink, engine, link, frame);
    return picture && put_picture(output, link, picture, (FrameTime){0});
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
    bool closed = output->table    ? table_writer_close(output->table, ending, error)
                  : output->arrays ? array_writer_close(output->arrays, ending, error)
                                   : writer_close(output->writer, ending, error);
    output->writer = NULL;
    output->arrays = NULL;
    output->table = NULL;
    return closed;
}
