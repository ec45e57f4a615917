#include "rt/media/read/capture.h"

#include "rt/library.h"

#include <libavdevice/version_major.h>
#include <stdio.h>

typedef struct {
    void (*register_all)(void);
} Avdevice;

static Avdevice avdevice;

static bool load_devices(const char *device, Error *error) {
    static const LibrarySymbol symbols[] = {{"avdevice_register_all", offsetof(Avdevice, register_all)}};
    static Library library = {.title = "FFmpeg's libavdevice",
                              .soname = "libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR),
                              .symbols = symbols,
                              .symbol_count = 1,
                              .table = &avdevice};
    if (!libav_load(device, error) || !library_load(&library, device, error)) return false;
    avdevice.register_all();
    return true;
}

static int is_stopped(void *input) {
    return stop_requested(((const MediaInput *)input)->stop);
}

// A device states its format when it opens, so no frames are spent on probing.
bool capture_open(MediaInput *input, const char *device, const ReaderOptions *options, StopFlags stop,
                  Error *error) {
    *input = (MediaInput){.path = device, .name = device, .stop = stop, .descriptor = -1, .is_pipe = true};
    if (!load_devices(device, error)) return false;
    const AVInputFormat *demuxer = libav.av_find_input_format(options->capture);
    if (!demuxer) return error_set(error, "%s: this FFmpeg cannot capture with %s", device, options->capture);
    if (!(input->format = libav.avformat_alloc_context())) return media_no_memory(error);
    input->format->interrupt_callback = (AVIOInterruptCB){is_stopped, input};
    AVDictionary *settings = NULL;
    char size[32];
    snprintf(size, sizeof size, "%dx%d", options->width, options->height);
    if (options->width) av_dict_set(&settings, "video_size", size, 0);
    if (options->fps) av_dict_set(&settings, "framerate", options->fps, 0);
    ffmpeg_listen();
    int status = libav.avformat_open_input(&input->format, device, demuxer, &settings);
    av_dict_free(&settings);
    return status >= 0 || ffmpeg_fail(error, device, "cannot capture", status);
}
