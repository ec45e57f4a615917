#include "rt/media/read/input.h"

#include "lang/limits.h"
#include "rt/media/avframe.h"
#include "rt/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/avstring.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 16, POLL_MILLISECONDS = 50 };

bool stop_requested(StopFlags flags) {
    return (flags.user && atomic_load(flags.user)) || (flags.owner && atomic_load(flags.owner));
}

// One read, which for a pipe waits until there is something.
static int read_some(MediaInput *input, uint8_t *bytes, int count) {
    while (!stop_requested(input->stop)) {
        struct pollfd waiting = {.fd = input->descriptor, .events = POLLIN};
        if (input->is_pipe && poll(&waiting, 1, POLL_MILLISECONDS) <= 0) continue;
        ssize_t got = input->is_pipe ? read(input->descriptor, bytes, (size_t)count)
                                     : pread(input->descriptor, bytes, (size_t)count, input->position);
        if (got >= 0) return got ? (int)got : AVERROR_EOF;
        if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
    }
    return AVERROR_EXIT;
}

static int read_bytes(MediaInput *input, uint8_t *bytes, int count) {
    int got = (int)av_clip64(input->head_size - input->position, 0, count);
    if (got)
        memcpy(bytes, input->head + input->position, (size_t)got);
    else
        got = read_some(input, bytes, count);
    if (got > 0) input->position += got;
    return got;
}

static int read_for_demuxer(void *opaque, uint8_t *bytes, int count) {
    MediaInput *input = opaque;
    bool follows = input->position == input->opening_size;
    int got = read_bytes(input, bytes, count), kept = FFMIN(got, BUFFER_SIZE - input->opening_size);
    if (follows && kept > 0) {
        memcpy(input->opening + input->opening_size, bytes, (size_t)kept);
        input->opening_size += kept;
    }
    return got;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    MediaInput *input = opaque;
    if (whence & AVSEEK_SIZE) return input->size;
    whence &= ~AVSEEK_FORCE;
    offset = av_sat_add64(offset, whence == SEEK_END   ? input->size
                                  : whence == SEEK_CUR ? input->position
                                                       : 0);
    return offset < 0 ? AVERROR(EINVAL) : (input->position = offset);
}

bool input_open(MediaInput *input, const char *path, StopFlags stop, Error *error) {
    bool standard = strcmp(path, "-") == 0;
    *input = (MediaInput){.path = path, .name = standard ? "standard input" : path, .stop = stop};
    // Without O_NONBLOCK, opening a named pipe would wait where nothing can interrupt it.
    input->descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
        const char *hint = strstr(path, "://") ? " (only local files and pipes can be read)" : "";
        return error_set(error, "%s: %s%s", input->name, strerror(errno), hint);
    }
    if (isatty(input->descriptor)) return error_set(error, "%s: expected video, not a terminal", input->name);
    input->is_pipe = standard || !S_ISREG(status.st_mode);
    input->size = input->is_pipe ? 0 : status.st_size;

    int got = 0;
    while (got >= 0 && input->head_size < INPUT_HEAD_SIZE) {
        got = read_some(input, input->head + input->head_size, INPUT_HEAD_SIZE - input->head_size);
        input->position = input->head_size += FFMAX(got, 0);
    }
    input->position = 0;
    if (got < 0 && got != AVERROR_EOF) return ffmpeg_fail(error, input->name, "cannot read", got);
    return input->head_size ||
           error_set(error, "%s: the %s is empty", input->name, input->is_pipe ? "stream" : "file");
}

size_t input_read(MediaInput *input, uint8_t *bytes, size_t count) {
    size_t done = 0;
    for (int got; done < count; done += (size_t)got)
        if ((got = read_bytes(input, bytes + done, (int)FFMIN(count - done, INT_MAX))) <= 0) break;
    return done;
}

bool input_format_is(const MediaInput *input, const char *names) {
    char first[32];
    av_strlcpy(first, input->format->iformat->name, sizeof first);
    first[strcspn(first, ",")] = '\0';
    return ffmpeg_listed(first, names);
}

bool input_may_gain_streams(const MediaInput *input) {
    return (input->format->ctx_flags & AVFMTCTX_NOHEADER) || input_format_is(input, "mpegts");
}

// Cameras append previews and depth maps to a JPEG, so only the name tells it from Motion JPEG.
bool input_may_be_image_stream(const MediaInput *input) {
    return input->is_pipe || ffmpeg_listed(path_extension(input->path), "mjpeg,mjpg");
}

bool input_is_image(const MediaInput *input) {
    if (input_may_be_image_stream(input)) return false;
    return strstr(input->format->iformat->name, "_pipe") || input_format_is(input, "image2,mjpeg,ico");
}

// Learning the parameters decodes a few frames, which must keep to the size limit too.
bool input_find_parameters(MediaInput *input, Error *error) {
    AVFormatContext *format = input->format;
    unsigned count = format->nb_streams;
    for (unsigned i = 0; i < count; i++) {
        const AVCodecParameters *codec = format->streams[i]->codecpar;
        if (!avframe_check_size(input->name, codec->width, codec->height, error)) return false;
    }
    if (input_is_image(input) || input_format_is(input, "yuv4mpegpipe")) return true;
    AVDictionary **options = (AVDictionary **)calloc(count + 1, sizeof(AVDictionary *));
    if (!options) return media_no_memory(error);
    for (unsigned i = 0; i < count; i++) av_dict_set_int(&options[i], "max_pixels", LIMIT_IMAGE_PIXELS, 0);
    int status = libav.avformat_find_stream_info(format, options);
    for (unsigned i = 0; i < count; i++) av_dict_free(&options[i]);
    free((void *)options);
    return status >= 0 || ffmpeg_fail(error, input->name, "cannot read", status);
}

static bool open_bytes(MediaInput *input, Error *error) {
    input->opening = malloc(BUFFER_SIZE);
    uint8_t *buffer = input->opening ? av_malloc(BUFFER_SIZE) : NULL;
    if (buffer)
        input->bytes = libav.avio_alloc_context(buffer, BUFFER_SIZE, 0, input, read_for_demuxer, NULL,
                                                input->is_pipe ? NULL : seek_bytes);
    if (!input->bytes) av_free(buffer);
    return input->bytes || media_no_memory(error);
}

// FFmpeg's probe misses most PAM files, and any whose header is on one line.
static const char *netpbm_demuxer(const MediaInput *input) {
    static const char *const names[] = {"pbm_pipe", "pgm_pipe", "ppm_pipe"};
    const uint8_t *head = input->head;
    if (input->head_size < 3 || head[0] != 'P' || head[1] < '1' || head[1] > '7' || !av_isspace(head[2]))
        return NULL;
    return head[1] == '7' ? "pam_pipe" : names[(head[1] - '1') % 3];
}

bool input_read_header(MediaInput *input, Error *error) {
    ffmpeg_listen();
    if (!libav_load(input->name, error) || !open_bytes(input, error)) return false;
    // TGA has no signature, so it alone goes by its name.
    bool targa = ffmpeg_listed(path_extension(input->path), "tga");
    const AVInputFormat *demuxer = NULL;
    int score = libav.av_probe_input_buffer2(input->bytes, &demuxer, "", NULL, 0, 0);
    if (targa && score <= AVPROBE_SCORE_EXTENSION / 2) demuxer = libav.av_find_input_format("image2");
    if (netpbm_demuxer(input)) demuxer = libav.av_find_input_format(netpbm_demuxer(input));
    if (!demuxer && input->bytes->error)
        return ffmpeg_fail(error, input->name, "cannot read", input->bytes->error);
    if (!demuxer) return error_set(error, "%s: not an image or a video in a known format", input->name);
    // These name other files and addresses instead of holding pictures.
    if (ffmpeg_listed(demuxer->name, "hls,dash,concat,sdp,imf"))
        return error_set(error, "%s: a playlist, not a video; give the files that it names", input->name);

    input->format = libav.avformat_alloc_context();
    if (!input->format) return media_no_memory(error);
    input->format->pb = input->bytes;
    if (input->prompt) input->format->max_analyze_duration = AV_TIME_BASE / 4;
    AVDictionary *options = NULL;
    av_dict_set(&options, "protocol_whitelist", "none", 0);
    ffmpeg_listen();
    int status = libav.avformat_open_input(&input->format, targa ? "image.tga" : "", demuxer, &options);
    av_dict_free(&options);
    if (status < 0) return ffmpeg_fail(error, input->name, "cannot read", status);
    if (input_format_is(input, "matroska")) input->format->opaque = &input->faults;
    return true;
}

bool input_demux(MediaInput *input, Error *error) {
    return input_read_header(input, error) && input_find_parameters(input, error);
}

bool input_reopen(MediaInput *input, const char *path, int video, StopFlags stop, Error *error) {
    if (!input_open(input, path, stop, error) || !input_demux(input, error)) return false;
    return video < (int)input->format->nb_streams ||
           error_set(error, "%s: it changed while it was being read", input->name);
}

void input_close(MediaInput *input) {
    if (input->format) libav.avformat_close_input(&input->format);
    if (input->bytes) {
        av_freep((void *)&input->bytes->buffer);
        libav.avio_context_free(&input->bytes);
    }
    free(input->opening);
    if (input->path && input->descriptor >= 0) close(input->descriptor);
    *input = (MediaInput){0};
}
