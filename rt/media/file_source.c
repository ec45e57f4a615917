#include "rt/media/file_source.h"

#include "rt/media/arrays/array_file.h"
#include "rt/media/convert.h"
#include "rt/media/grey.h"
#include "rt/media/row_stages.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

struct FileSource {
    Clip clip; // first, as the evaluator passes its address back
    Input given;
    pthread_mutex_t lock;
    const char *path;
    ReaderOptions options;
    ReaderInfo info;
    Port type;
    bool is_array, walked;
    ArrayData array;
    Reader *unused; // opened for its facts, and not yet read
    Feed *retired;  // those whose readers must outlive them
    bool keep;
    const Feed *recording; // a whole feed that has been kept
    FirstUse first_use;
    Error shortfall;
    pthread_mutex_t indexing;
    FrameIndex index;
};

struct Feed {
    FileSource *input;
    Feed *next;
    Reader *reader;
    int64_t first, end;
    bool followed, keeping;
    Picture **kept;
    size_t count, capacity;
    const Feed *recording; // the feed that this one plays again
};

static Clip clip_of(const FileSource *input);

static bool open_grey(FileSource *input, Port *port, Error *error) {
    input->options.unclamped = true;
    if (!(input->unused = reader_open(input->path, &input->options, error))) return false;
    input->info = *reader_info(input->unused);
    if (!input->info.still)
        return error_set(
            error, "%s: the input '%s' is an array, so it takes a .npy, .csv or .cube file, or one image",
            input->path, port->name);
    input->type = (Port){.kind = PORT_ARRAY, .real = input->info.deep, .unclamped = input->info.deep};
    port->real = input->info.deep, port->wide = false, port->rank = 2;
    return true;
}

static bool open_array(FileSource *input, Port *port, Error *error) {
    if (!array_path(input->path)) return open_grey(input, port, error);
    if (!array_read(input->path, port->wide, &input->array, &input->options.notes, error)) return false;
    port->real = input->array.is_float;
    port->wide = input->array.wide;
    port->rank = input->array.rank;
    return input->is_array = true;
}

static bool open_media(FileSource *input, Port *port, Error *error) {
    if (array_path(input->path) && !array_path_may_be_image(input->path))
        return error_set(error, "%s: this is an array file, but the input '%s' is not declared (array)",
                         input->path, port->name);
    input->options.unclamped = port->unclamped;
    input->options.native = port->yuv;
    if (!(input->unused = reader_open(input->path, &input->options, error))) return false;
    input->info = *reader_info(input->unused);
    port->shallow = port->unclamped && !input->info.deep;
    port->real = input->info.deep || port->unclamped;
    port->alpha = input->info.alpha;
    port->moving = !input->info.still;
    input->type = *port;
    input->walked = port->moving || port->kind == PORT_STREAM;
    input->clip = clip_of(input);
    input->given.clip = input->walked ? &input->clip : NULL;
    return true;
}

FileSource *file_source_open(const char *path, Port *port, const ReaderOptions *options, bool keep,
                             Error *error) {
    FileSource *input = calloc(1, sizeof *input);
    if (!input) return error_set(error, "out of memory"), NULL;
    *input = (FileSource){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .indexing = PTHREAD_MUTEX_INITIALIZER,
                          .path = path,
                          .options = *options,
                          .keep = keep};
    input->options.packets = packet_cache_create();
    if (port->kind == PORT_LIST)
        error_set(error, "%s: the input '%s' is a list, which no file can hold", path, port->name);
    else if ((port->kind == PORT_ARRAY ? open_array : open_media)(input, port, error))
        return input;
    file_source_close(input);
    return NULL;
}

static void feed_free(Feed *feed) {
    for (size_t k = 0; feed->keeping && k < feed->count; k++) picture_release(feed->kept[k]);
    reader_close(feed->reader);
    free(feed->kept), free(feed);
}

void file_source_close(FileSource *input) {
    if (!input) return;
    for (Feed *feed = input->retired, *next = NULL; feed; feed = next) {
        next = feed->next;
        feed_free(feed);
    }
    frame_release(&input->given.frame);
    reader_close(input->unused);
    packet_cache_destroy(input->options.packets);
    free(input->index.seconds), free(input->index.key), free(input->array.cells), free(input);
}

const ReaderInfo *file_source_info(const FileSource *input) {
    return input->is_array ? NULL : &input->info;
}
Reader *file_source_still_reader(const FileSource *input) {
    return input->walked || input->given.frame.plane[0] ? NULL : input->unused;
}
const Input *file_source_get(const FileSource *input) {
    return &input->given;
}
const char *file_source_shortfall(const FileSource *input) {
    return input->shortfall.message[0] ? input->shortfall.message : NULL;
}

static bool load_array(FileSource *input, Accessor *accessor) {
    const ArrayData *array = &input->array;
    Buffer *buffer = buffer_create(
        accessor, shape_make(array_cell_type(array->is_float, array->wide), array->rank, array->size), false);
    if (!(input->given.frame.plane[0] = buffer) || !buffer_to_host(accessor, buffer, 0)) return false;
    if (!shape_is_empty(&buffer->shape))
        memcpy(buffer->host.bytes, array->cells, shape_bytes(&buffer->shape));
    free(input->array.cells);
    input->array.cells = NULL;
    return true;
}

bool file_source_load(FileSource *input, const Engine *engine, Accessor *accessor) {
    if (engine->place == PLACE_GPU && input->walked) input->first_use.rgb = INT32_MAX;
    if (input->walked || input->given.frame.plane[0]) return true;
    if (input->is_array) return load_array(input, accessor);
    Picture *picture = NULL;
    double start = thread_clock();
    ReadStatus status = reader_next(input->unused, &picture, accessor->error);
    profiler_add(accessor->profiler, "codec", "waiting for the decoder", start, 0);
    if (status == READ_END) error_set(accessor->error, "%s: there is no picture in it", input->path);
    bool loaded = status == READ_PICTURE &&
                  frame_unpack(engine, accessor, picture, &input->type, input->info.tags, &input->first_use,
                               &input->given.frame) &&
                  (input->type.kind != PORT_ARRAY || grey_to_array(accessor, &input->given.frame));
    if (picture) picture_forget_upload(picture, NULL);
    picture_release(picture);
    return loaded;
}

static void *feed_open(Clip *clip, int64_t first, int64_t end, Error *error) {
    FileSource *input = (FileSource *)clip;
    Feed *feed = calloc(1, sizeof *feed);
    if (!feed) return error_set(error, "out of memory"), NULL;
    *feed = (Feed){.input = input, .first = first, .end = end};
    pthread_mutex_lock(&input->lock);
    if (input->recording && input->recording->first == first && input->recording->end == end)
        feed->recording = input->recording;
    feed->keeping = input->keep && !input->recording;
    feed->reader = input->unused;
    input->unused = NULL;
    pthread_mutex_unlock(&input->lock);
    if (!feed->reader && !feed->recording && input->info.once)
        error_set(error,
                  "%s: the script needs a second pass over this input, but standard input or a pipe can be "
                  "read only once",
                  input->path);
    else if (!feed->reader && !feed->recording)
        feed->reader = reader_open(input->path, &input->options, error);
    if (feed->reader && (first > 0 || end < INT64_MAX)) reader_select(feed->reader, first, end);
    if (feed->reader || feed->recording) return feed;
    free(feed);
    return NULL;
}

Reader *feed_follow(Feed *feed) {
    if (feed->recording && !feed->input->info.once) {
        Error ignored;
        feed->reader = reader_open(feed->input->path, &feed->input->options, &ignored);
        if (feed->reader) reader_select(feed->reader, feed->first, feed->end), feed->recording = NULL;
    }
    feed->followed = true;
    return feed->reader;
}

const Port *feed_type(const Feed *feed) {
    return &feed->input->type;
}

static bool keep_picture(Feed *feed, Picture *picture, Error *error) {
    if (feed->count == feed->capacity) {
        Picture **kept = realloc(feed->kept, (2 * feed->count + 16) * sizeof(Picture *));
        if (!kept) return picture_release(picture), error_set(error, "out of memory");
        feed->kept = kept;
        feed->capacity = 2 * feed->count + 16;
    }
    feed->kept[feed->count++] = picture;
    return true;
}

static ReadStatus read_picture(Feed *feed, Picture **picture, Accessor *accessor) {
    if (feed->recording) {
        if (feed->count == feed->recording->count) return READ_END;
        *picture = feed->recording->kept[feed->count++];
        return READ_PICTURE;
    }
    double start = thread_clock();
    ReadStatus status = reader_next(feed->reader, picture, accessor->error);
    profiler_add(accessor->profiler, "codec", "waiting for the decoder", start, 0);
    if (status == READ_PICTURE && feed->keeping && !keep_picture(feed, *picture, accessor->error))
        return *picture = NULL, READ_FAILED;
    if (status == READ_PICTURE || status == READ_FAILED) return status;
    pthread_mutex_lock(&feed->input->lock);
    if (status == READ_CUT_SHORT) feed->input->shortfall = *accessor->error;
    if (feed->keeping) feed->input->recording = feed;
    pthread_mutex_unlock(&feed->input->lock);
    return READ_END;
}

static ClipStatus feed_next(void *feed, void **packed, FrameTime *time, Accessor *accessor) {
    Picture *picture = NULL;
    ReadStatus status = read_picture(feed, &picture, accessor);
    if (status != READ_PICTURE) return status == READ_END ? CLIP_END : CLIP_FAILED;
    *packed = picture;
    *time = picture_time(picture);
    return CLIP_FRAME;
}

bool file_source_unpack(FileSource *input, const Engine *engine, Accessor *accessor, const Picture *picture,
                        Frame *frame) {
    return frame_unpack(engine, accessor, picture, &input->type, input->info.tags, &input->first_use, frame);
}

RowConversion *file_source_unpack_rows(const FileSource *input, const Picture *picture, Shape *shape,
                                       Tags *tags) {
    *shape = shape_make(input->type.real ? CELL_LEVEL : CELL_BYTE, 2,
                        (int64_t[]){picture_width(picture), picture_height(picture)});
    *tags = picture_tags(picture, input->info.tags);
    return row_stage_unpacking(picture, &input->type);
}

static bool feed_unpack(void *feed, const Engine *engine, Accessor *accessor, const void *picture,
                        Frame *frame) {
    return file_source_unpack(((Feed *)feed)->input, engine, accessor, picture, frame);
}

static RowConversion *feed_unpack_rows(void *feed, const void *picture, Shape *shape, Tags *tags) {
    return file_source_unpack_rows(((Feed *)feed)->input, picture, shape, tags);
}

static void feed_release(void *opened, void *picture) {
    const Feed *feed = opened;
    picture_forget_upload(picture, &feed->input->first_use);
    if (!feed->keeping && !feed->recording) picture_release(picture);
}

static void feed_close(void *opened) {
    Feed *feed = opened;
    FileSource *input = feed->input;
    pthread_mutex_lock(&input->lock);
    bool needed = feed->followed || input->recording == feed;
    if (needed) feed->next = input->retired, input->retired = feed;
    pthread_mutex_unlock(&input->lock);
    if (!needed) feed_free(feed);
}

static const FrameIndex *clip_index(Clip *clip, Error *error) {
    FileSource *input = (FileSource *)clip;
    pthread_mutex_lock(&input->indexing);
    bool known = input->index.seconds;
    if (!known && (known = reader_index(input->path, &input->options, &input->index, error)) &&
        input->index.cut_short) {
        pthread_mutex_lock(&input->lock);
        input->shortfall = *error;
        pthread_mutex_unlock(&input->lock);
    }
    pthread_mutex_unlock(&input->indexing);
    return known ? &input->index : NULL;
}

static Clip clip_of(const FileSource *input) {
    const ReaderInfo *info = &input->info;
    int chroma = 4 >> (tags_get(info->tags, TAGS_SHIFT_X) + tags_get(info->tags, TAGS_SHIFT_Y));
    int64_t samples = (int64_t)info->width * info->height * (2 + chroma + 2 * info->alpha) / 2;
    return (Clip){.open = feed_open,
                  .index = info->once ? NULL : clip_index,
                  .path = input->path,
                  .frame_bytes = samples * (tags_get(info->tags, TAGS_DEPTH) > 16 ? 4 : 1 + info->deep) + 1,
                  .once = info->once,
                  .next = feed_next,
                  .unpack = feed_unpack,
                  .release = feed_release,
                  .close = feed_close,
                  .unpack_rows = feed_unpack_rows,
                  .width = info->width,
                  .height = info->height,
                  .frames = info->frames,
                  .fps = info->fps,
                  .tags = info->tags,
                  .still = info->still,
                  .counted = info->counted};
}
