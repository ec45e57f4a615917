#include "rt/media/write/manifest.h"

#include "rt/media/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SAMPLE_BYTES = 1 << 14, SAMPLES = 64 };

static void hash_bytes(uint32_t *hash, const void *bytes, size_t size) {
    *hash = av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), *hash, bytes, size);
}

void manifest_hash_text(uint32_t *hash, const char *text) {
    hash_bytes(hash, text, strlen(text) + 1);
}

static void hash_number(uint32_t *hash, int64_t number) {
    char text[32];
    snprintf(text, sizeof text, "%" PRId64, number);
    manifest_hash_text(hash, text);
}

bool manifest_hash_file(uint32_t *hash, const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    hash_number(hash, status.st_size);
    uint8_t bytes[SAMPLE_BYTES];
    ssize_t got = 0;
    off_t step = FFMAX(status.st_size / SAMPLES, SAMPLE_BYTES);
    for (off_t at = 0; at < status.st_size && (got = pread(descriptor, bytes, sizeof bytes, at)) > 0;
         at += step)
        hash_bytes(hash, bytes, (size_t)got);
    close(descriptor);
    return got >= 0;
}

bool manifest_hash_input(uint32_t *hash, const char *path, const FileList *files) {
    if (!files || !files->count) return path && manifest_hash_file(hash, path);
    hash_number(hash, files->count);
    return manifest_hash_file(hash, files->paths[0]) &&
           manifest_hash_file(hash, files->paths[files->count - 1]);
}

bool manifest_set_rate(PartManifest *manifest, const char *text) {
    AVRational rate;
    if (!ffmpeg_parse_rate(text, &rate, &(Error){0})) return false;
    manifest->fps.num = rate.num, manifest->fps.den = rate.den;
    return true;
}

bool manifest_write(PartManifest manifest, const char *path, const FileList *files, const char *muxer,
                    AVStream *stream) {
    // A track of an MP4 has no free text but its name.
    const char *key = ffmpeg_listed(muxer, "mp4,mov")             ? "handler_name"
                      : ffmpeg_listed(muxer, "matroska,webm,nut") ? "VPI_PART"
                                                                  : NULL;
    manifest.input = 0;
    if (!key || !manifest_hash_input(&manifest.input, path, files)) return true;
    char text[256];
    snprintf(text, sizeof text,
             PART_MANIFEST_PREFIX "%" PRId64 "/%" PRId64 " frames=%" PRId64 ":%" PRId64 " of=%" PRId64
                                  ":%" PRId64 " input=%08" PRIx32 " job=%08" PRIx32 " fps=%d/%d",
             manifest.shard, manifest.shard_count, manifest.first, manifest.end, manifest.whole_first,
             manifest.whole_end, manifest.input, manifest.job, manifest.fps.num, manifest.fps.den);
    return av_dict_set(&stream->metadata, key, text, 0) >= 0;
}

static bool parse_manifest(const char *text, PartManifest *manifest) {
    static const struct {
        const char *before;
        int base;
        int64_t most;
    } fields[] = {{PART_MANIFEST_PREFIX, 10, INT32_MAX},
                  {"/", 10, INT32_MAX},
                  {" frames=", 10, INT64_MAX},
                  {":", 10, INT64_MAX},
                  {" of=", 10, INT64_MAX},
                  {":", 10, INT64_MAX},
                  {" input=", 16, UINT32_MAX},
                  {" job=", 16, UINT32_MAX},
                  {" fps=", 10, INT32_MAX},
                  {"/", 10, INT32_MAX}};
    int64_t n[FF_ARRAY_ELEMS(fields)];
    for (size_t i = 0; i < FF_ARRAY_ELEMS(fields); i++) {
        if (!av_strstart(text, fields[i].before, &text)) return false;
        char *end;
        errno = 0;
        n[i] = strtoll(text, &end, fields[i].base);
        if (errno || end == text || n[i] < 0 || n[i] > fields[i].most) return false;
        text = end;
    }
    *manifest = (PartManifest){
        n[0], n[1], n[2], n[3], n[4], n[5], (uint32_t)n[6], (uint32_t)n[7], {(int)n[8], (int)n[9]}};
    return manifest->whole_first <= manifest->first && manifest->first < manifest->end &&
           manifest->end <= manifest->whole_end;
}

bool manifest_read(const AVStream *stream, PartManifest *manifest) {
    for (const AVDictionaryEntry *entry = NULL;
         (entry = av_dict_get(stream->metadata, "", entry, AV_DICT_IGNORE_SUFFIX));)
        if (parse_manifest(entry->value, manifest)) return true;
    return false;
}
