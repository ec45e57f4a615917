#include "rt/media/stills/image_sink.h"

#include "rt/media/stills/image_write.h"
#include "rt/media/stills/still_plan.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct ImageSink {
    const char *path;
    ImageNaming naming;
    const EncoderPlan *plan;
    OutputSet set;
    bool made_folder;
    atomic_uint noted;

    // When all pictures go to one file.
    OutputFile file;
    EncoderPlan file_plan; // of such a file in a folder
    Path file_name;
    TiffChain pages;
    int64_t given;
};

static const char *source_file(const ImageSink *sink, int64_t index) {
    const MediaSource *source = sink->plan->source;
    return source->files->count ? source->files->paths[FFMIN(index, source->files->count - 1)] : source->path;
}

// Checked before any work, so that a batch does not fail at its last file.
static bool check_folder_names(const ImageSink *sink, const char *folder, Error *error) {
    for (int64_t i = 0; i < FFMAX(sink->plan->source->files->count, 1); i++) {
        const char *input = source_file(sink, i);
        Path path;
        if (!path_format(&path, "%s%s", folder, path_base(input)))
            return error_set(error, "%s: %s", sink->path, strerror(errno));
        if (path_same_file(path.text, input))
            return error_set(error, "%s: it is also the input; write to another folder", path.text);
        const OutputFormat *format = formats_find(path.text, false, error);
        if (!format || !output_format_makes_stills(format))
            return error_set(error,
                             "%s: cannot write this kind of image; give a numbered name such as %s%%04d.png",
                             path.text, folder);
    }
    return true;
}

// The number of a sequence's file: the one in its pattern, or else the last in its name. -1 if there is none.
static int64_t source_number(const ImageSink *sink, int64_t index) {
    const char *pattern = sink->plan->source->path, *base = path_base(source_file(sink, index));
    if (path_is_numbered(pattern) && !path_exists(pattern)) return path_find_number(pattern, base);
    const char *at = *path_extension(base) ? path_extension(base) : base + strlen(base);
    while (at > base && !av_isdigit(at[-1])) at--;
    if (at == base) return -1;
    while (at > base && av_isdigit(at[-1])) at--;
    return strspn(at, "0123456789") <= 18 ? strtoll(at, NULL, 10) : -1;
}

static bool check_numbers(const ImageSink *sink, Error *error) {
    const MediaSource *source = sink->plan->source;
    if (!writer_keeps_numbers(&sink->plan->options->encoder) || !source) return true;
    if (!source->files->count && sink->plan->options->encoder.fps)
        return error_set(error, "--start-number same does not go with --fps, which repeats and drops frames");
    for (int64_t i = 0; i < source->files->count; i++)
        if (source_number(sink, i) <= (i ? source_number(sink, i - 1) : -1))
            return error_set(error, "%s: --start-number same needs a rising number in each name",
                             source_file(sink, i));
    return true;
}

static int64_t output_number(const ImageSink *sink, const Picture *picture) {
    int64_t index = picture->time.index;
    const MediaSource *source = sink->plan->source;
    if (!writer_keeps_numbers(&sink->plan->options->encoder))
        return writer_first_number(&sink->plan->options->encoder) + picture->place;
    return source && source->files->count ? source_number(sink, index) : index + 1;
}

// A folder's files are each planned by their own names.
static bool add_file(const ImageSink *sink, const char *name, OutputFile *file, Path *shown,
                     EncoderPlan *plan, Error *error) {
    *plan = *sink->plan;
    if (!output_set_add(&sink->set, path_base(name), file, shown, error)) return false;
    if (sink->naming != IMAGES_FOLDER) return true;
    const OutputFormat *format = formats_find(shown->text, false, error);
    return format && encoder_plan(plan, shown->text, format, sink->plan->options, error);
}

static bool open_target(ImageSink *sink, Error *error) {
    const char *path = sink->path;

    if (sink->naming == IMAGES_ONE) return output_open(&sink->file, path, sink->plan->options->stop, error);
    Path folder;
    bool numbered = sink->naming == IMAGES_NUMBERED;
    if (!(numbered ? path_format(&folder, "%.*s", path_folder_length(path), path)
                   : path_format(&folder, "%s%s", path, *path_base(path) ? "/" : "")))
        return error_set(error, "%s: %s", path, strerror(errno));
    if (!(numbered ? check_numbers(sink, error) : check_folder_names(sink, folder.text, error))) return false;
    sink->made_folder = !numbered && mkdir(path, 0777) == 0;
    return output_set_open(&sink->set, folder.text, path, error) &&
           (numbered || !sink->plan->source->paged ||
            add_file(sink, sink->plan->source->path, &sink->file, &sink->file_name, &sink->file_plan, error));
}

ImageSink *image_sink_open(const char *path, ImageNaming naming, const EncoderPlan *plan, Error *error) {
    ImageSink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        media_no_memory(error);
        return NULL;
    }
    sink->path = path;
    sink->naming = naming;
    sink->plan = plan;
    if (open_target(sink, error)) return sink;
    image_sink_close(sink, WRITE_DISCARD, error);
    return NULL;
}

bool image_sink_is_one_file(const ImageSink *sink) {
    return sink->file.name != NULL;
}

// Only the pages of an input come here in numbers.
static bool put_page(ImageSink *sink, Picture *picture, Scaler *scaler, Error *error) {
    const EncoderPlan *plan = sink->naming == IMAGES_ONE ? sink->plan : &sink->file_plan;
    if (sink->given++ == 0 || (plan->still_format && plan->still_format->saver == SAVER_TIFF))
        return image_write((ImageTarget){plan, &sink->file, &sink->pages, &sink->noted, false}, picture,
                           scaler, error);
    if (sink->given == 2)
        notes_say(&plan->options->notes,
                  "%s: it holds only the first page of %s; a .tif or a numbered name such as page%%d.png "
                  "takes them all",
                  sink->file.name, plan->source->path);
    return true;
}

bool image_sink_put(ImageSink *sink, Picture *picture, Scaler *scaler, Error *error) {
    if (image_sink_is_one_file(sink)) return put_page(sink, picture, scaler, error);
    Path name, shown;
    if (!(sink->naming == IMAGES_NUMBERED ? path_number(&name, sink->path, output_number(sink, picture))
                                          : path_format(&name, "%s", source_file(sink, picture->time.index))))
        return error_set(error, "%s: %s", sink->path, strerror(errno));
    OutputFile file = {0};
    EncoderPlan plan;
    TiffChain pages = {0};
    ImageTarget target = {&plan, &file, &pages, &sink->noted, sink->naming == IMAGES_FOLDER};
    bool ok =
        add_file(sink, name.text, &file, &shown, &plan, error) && image_write(target, picture, scaler, error);
    ok = tiff_chain_end(&pages, ok ? &file : NULL, error) && ok;
    return output_close(&file, ok ? WRITE_WHOLE : WRITE_DISCARD, &sink->plan->options->notes, error) && ok;
}

// Whoever reads the sequence would take them for part of it.
static void note_leftovers(const ImageSink *sink, const Notes *notes) {
    FileList found;
    Error ignored;
    int64_t count = 0;
    const char *first = NULL, *last = NULL;
    file_list_expand(&found, sink->path, &(Notes){0}, &ignored);
    for (int64_t i = 0; i < found.count; i++) {
        if (output_set_has(&sink->set, path_base(found.paths[i]))) continue;
        last = found.paths[i];
        if (count++ == 0) first = last;
    }
    if (count == 1)
        notes_say(notes, "%s: an older file is left beside the new frames: %s", sink->path, first);
    if (count > 1)
        notes_say(notes, "%s: %lld older files are left beside the new frames: %s to %s", sink->path,
                  (long long)count, first, last);
    file_list_free(&found);
}

bool image_sink_close(ImageSink *sink, WriteEnding ending, Error *error) {
    const Notes *notes = &sink->plan->options->notes;
    bool ok = tiff_chain_end(&sink->pages, ending == WRITE_DISCARD ? NULL : &sink->file, error);
    ok = output_close(&sink->file, ok ? ending : WRITE_DISCARD, notes, error) && ok;
    if (!ok) ending = WRITE_DISCARD;
    if (ending == WRITE_WHOLE && sink->naming == IMAGES_NUMBERED) note_leftovers(sink, notes);
    ok = output_set_close(&sink->set, ending, notes, error) && ok;
    if (sink->made_folder && ending == WRITE_DISCARD) rmdir(sink->path);
    free(sink);
    return ok;
}
