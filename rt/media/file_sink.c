#include "rt/media/file_sink.h"

#include "rt/media/convert.h"
#include "rt/media/file_source.h"
#include "rt/media/grey.h"
#include "rt/media/row_stages.h"
#include "rt/path.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

bool file_sink_check_name(const FileSink *output, Error *error) {
    if (output->port->kind == PORT_TABLE)
        return table_path(output->path) ||
               error_set(error, "%s: the output '%s' is a table, so it takes a .csv or a .jsonl file",
                         output->path, output->port->name);
    return !array_path(output->path) || output->port->kind == PORT_ARRAY ||
           array_path_may_be_image(output->path) ||
           error_set(error, "%s: the output '%s' is not an array, so it takes an image or a video file",
                     output->path, output->port->name);
}

static bool takes_pictures(const FileSink *output) {
    return output->port->kind != PORT_ARRAY || !array_path(output->path);
}

static bool refuse_array(const FileSink *output, Error *error) {
    return error_set(error,
                     "%s: the output '%s' is an array, so it takes a .npy or a .csv file, unless it has 2 "
                     "dimensions and holds numbers",
                     output->path, output->port->name);
}

bool file_sink_open(FileSink *output, Error *error) {
    if (output->writer || output->arrays || output->table) return true;
    if (output->port->kind == PORT_TABLE)
        return (output->table =
                    table_writer_open(output->path, output->port->table, &output->options, error)) != NULL;
    output->planned = !output->options.tagged;
    if (output->port->kind == PORT_ARRAY && takes_pictures(output)) {
        if (output->port->rows || (output->port->rank && output->port->rank != 2))
            return refuse_array(output, error);
        output->options.still = !output->port->moving;
    }
    if (takes_pictures(output))
        return (output->writer = writer_open(output->path, &output->options, error)) != NULL;
    return (output->arrays =
                array_writer_open(output->path, output->port->moving, &output->options, error)) != NULL;
}

static bool start_traversal(Sink *sink, const SinkStart *start, Error *error) {
    FileSink *output = (FileSink *)sink;
    if (output->writer) return true;
    output->options.follow = start->feed ? feed_follow(start->feed) : NULL;
    output->fed = start->feed ? feed_type(start->feed) : NULL;
    output->options.fps = start->fps;
    output->options.trimmed = start->trimmed;
    output->options.retimed = start->retimed;
    output->options.edit = start->edit;
    if (start->retimed) output->options.part = NULL;
    output->options.still = start->still;
    return file_sink_open(output, error);
}

static Packing packing_for(const FileSink *output, const Port *type, const Picture *origin) {
    Packing packing = {
        .type = type, .dither = output->options.encoder.dither, .lossless = output->options.encoder.lossless};
    if (origin) packing.origin = (Origin){origin, output->fed->real, output->fed->unclamped, NULL};
    return packing;
}

static Picture *make_picture(const FileSink *output, const Engine *engine, Accessor *accessor,
                             const Frame *frame, const Port *type, const Picture *origin) {
    const int64_t *size = frame->plane[0]->shape.size;
    Picture *picture = writer_picture(output->writer, (int)size[0], (int)size[1], accessor->error);
    if (!picture || frame_pack(engine, accessor, frame, packing_for(output, type, origin), picture))
        return picture;
    picture_release(picture);
    return NULL;
}

// What `pack` gives. The first frame's tags decide the file's format, so until they are known the picture is
// made later, in its turn.
typedef struct {
    Picture *picture;
    const Picture *origin;
    RowConversion *conversion; // that fills the picture
} Packed;

static void *pack(Sink *sink, const Engine *engine, Accessor *accessor, const Frame *frame,
                  const void *origin) {
    const FileSink *output = (FileSink *)sink;
    Packed *packed = calloc(1, sizeof *packed);
    if (!packed) return error_set(accessor->error, "out of memory"), NULL;
    packed->origin = origin;
    if (!output->planned ||
        (packed->picture = make_picture(output, engine, accessor, frame, output->port, origin)))
        return packed;
    free(packed);
    return NULL;
}

static void drop(void *packed) {
    picture_release(((Packed *)packed)->picture);
    free(((Packed *)packed)->conversion), free(packed);
}

// A failure here comes again in `pack`, which reports it.
static void *pack_rows(Sink *sink, const Frame *frame, const void *origin, const RowConversion **conversion) {
    const FileSink *output = (FileSink *)sink;
    const int64_t *size = frame->plane[0]->shape.size;
    Error ignored;
    Packed *packed = output->planned ? calloc(1, sizeof *packed) : NULL;
    if (!packed) return NULL;
    if ((packed->picture = writer_picture(output->writer, (int)size[0], (int)size[1], &ignored)))
        *conversion = packed->conversion =
            row_stage_packing(frame, packing_for(output, output->port, origin), packed->picture);
    return packed->conversion ? packed : (drop(packed), NULL);
}

static bool pack_held(Sink *sink, Caller *caller, const Frame *frame, const void *origin, void **product) {
    const FileSink *output = (FileSink *)sink;
    const int64_t *size = frame->plane[0]->shape.size;
    Error *error = caller->accessor->error;
    if (!output->planned) return true;
    Packed *packed = *product = calloc(1, sizeof *packed);
    if (!packed) return error_set(error, "out of memory");
    return (packed->picture = writer_picture(output->writer, (int)size[0], (int)size[1], error)) &&
           frame_pack_held(caller, frame, packing_for(output, output->port, origin), packed->picture);
}

static bool apply_tags(FileSink *output, const Frame *frame, Error *error) {
    const int64_t *size = frame->plane[0]->shape.size;
    Tags tags = output->port->yuv ? frame_yuv_tags(frame) : frame->tags;
    if (output->planned) return true;
    bool planned = writer_apply_tags(output->writer, tags, (int)size[0], (int)size[1], error);
    output->planned = planned;
    return planned;
}

static bool put_picture(FileSink *output, Accessor *accessor, Picture *picture, FrameTime time) {
    if (output->given++ < output->written) return picture_release(picture), true;
    output->written++;
    double start = thread_clock();
    bool taken = writer_put(output->writer, picture, time, accessor->error);
    profiler_add(accessor->profiler, "codec", "waiting for the encoder", start, 0);
    return taken;
}

static bool put_array(FileSink *output, Accessor *accessor, Buffer *array) {
    if (output->given++ < output->written) return true;
    const Shape *shape = &array->shape;
    ArrayData data = {.rank = shape->rank,
                      .is_float = output->port->real,
                      .wide = output->port->wide,
                      .dtype = output->port->dtype};
    memcpy(data.size, shape->size, sizeof data.size);
    // A rank that the script could not know is that of the dimensions in use.
    while (!output->port->rank && data.rank > 1 && data.size[data.rank - 1] == 1) data.rank--;
    if (!buffer_to_host(accessor, array, 0)) return false;
    data.cells = array->host.bytes;
    output->written++;
    return array_writer_put(output->arrays, &data, accessor->error);
}

static bool put_grey(FileSink *output, Accessor *accessor, Buffer *array, FrameTime time) {
    if (array->shape.size[2] * array->shape.size[3] != 1) return refuse_array(output, accessor->error);
    Frame grey = {0};
    Picture *picture = grey_from_array(accessor, array, output->path, &grey)
                           ? make_picture(output, output->engine, accessor, &grey,
                                          &(Port){.real = true, .unclamped = true}, NULL)
                           : NULL;
    frame_release(&grey);
    return picture && put_picture(output, accessor, picture, time);
}

static bool put(Sink *sink, Accessor *accessor, const Frame *frame, void *taken, FrameTime time) {
    FileSink *output = (FileSink *)sink;
    if (output->port->kind == PORT_ARRAY)
        return output->writer ? put_grey(output, accessor, frame->plane[0], time)
                              : put_array(output, accessor, frame->plane[0]);
    Packed packed = taken ? *(Packed *)taken : (Packed){0};
    free(packed.conversion), free(taken);
    if (!packed.picture && apply_tags(output, frame, accessor->error))
        packed.picture = make_picture(output, output->engine, accessor, frame, output->port, packed.origin);
    return packed.picture && put_picture(output, accessor, packed.picture, time);
}

static bool add_rows(Sink *sink, const char *rows, Error *error) {
    FileSink *output = (FileSink *)sink;
    int64_t length = (int64_t)strlen(rows), skipped = output->written - output->given;
    output->given += length;
    if (skipped >= length) return true;
    output->written = output->given;
    return table_writer_put(output->table, rows + skipped, error);
}

FileSink file_sink_for(const char *path, const Port *port, const EncoderOptions *encoder,
                       const Engine *engine) {
    return (FileSink){.sink = {put, start_traversal, pack, drop, .pack_rows = pack_rows,
                               .pack_held = pack_held, .add_rows = add_rows},
                      .path = path,
                      .port = port,
                      .engine = engine,
                      .options = {.encoder = *encoder,
                                  .threads = pool_threads(engine->pool),
                                  .deep = port->real && !port->shallow,
                                  .alpha = port->alpha,
                                  .unclamped = port->unclamped,
                                  .yuv = port->yuv,
                                  .tagged = port->tagged && port->kind != PORT_ARRAY,
                                  .still = true,
                                  .fps = 25,
                                  .stop = engine->stop,
                                  .notes = engine->notes}};
}

bool file_sink_write(FileSink *output, Accessor *accessor, const Frame *frame) {
    return put(&output->sink, accessor, frame, NULL, (FrameTime){0});
}

void file_sink_rewind(FileSink *output) {
    Error ignored;
    output->given = 0;
    if (path_is_stream(output->path)) return;
    file_sink_close(output, WRITE_DISCARD, &ignored);
    output->written = 0;
}

bool file_sink_finish(FileSink *output, Error *error) {
    return output->writer ? writer_finish(output->writer, error)
                          : !output->arrays || array_writer_finish(output->arrays, error);
}

bool file_sink_close(FileSink *output, WriteEnding ending, Error *error) {
    bool closed = output->table    ? table_writer_close(output->table, ending, error)
                  : output->arrays ? array_writer_close(output->arrays, ending, error)
                                   : writer_close(output->writer, ending, error);
    output->writer = NULL;
    output->arrays = NULL;
    output->table = NULL;
    return closed;
}
