#include "rt/media/stills/pfm_file.h"

#include "rt/media/pixel_format.h"
#include "rt/media/samples.h"
#include "rt/media/stills/metadata.h"

#include <libavutil/avstring.h>
#include <libavutil/intfloat.h>
#include <libavutil/intreadwrite.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long long width, height, channels;
    float scale; // negative for little-endian samples
    size_t length;
} PfmHeader;

bool pfm_file_matches(Bytes head) {
    return (BYTES_HAVE(head, 0, "PF") || BYTES_HAVE(head, 0, "Pf")) &&
           av_isspace((int)bytes_number(head, 2, 1, true));
}

static bool parse_header(Bytes file, PfmHeader *header) {
    char text[128] = "", *at;
    if (!pfm_file_matches(file)) return false;
    memcpy(text, file.data, FFMIN(file.size, sizeof text - 1));
    header->channels = text[1] == 'F' ? 3 : 1;
    header->width = strtoll(text + 2, &at, 10);
    header->height = strtoll(at, &at, 10);
    header->scale = strtof(at, &at);
    header->length = (size_t)(at - text) + 1 + (at[0] == '\r' && at[1] == '\n');
    return FFMIN(header->width, header->height) > 0 && FFMAX(header->width, header->height) < 1 << 24 &&
           isnormal(header->scale) && av_isspace(*at);
}

size_t pfm_file_size(Bytes file) {
    PfmHeader header;
    if (!parse_header(file, &header)) return 0;
    return bytes_part(file, 0, header.length + (uint64_t)(4 * header.width * header.height * header.channels))
        .size;
}

AVFrame *pfm_file_read(const char *name, Bytes file, AvframePool *pool, Error *error) {
    PfmHeader header;
    if (!parse_header(file, &header)) return error_set(error, "%s: not a valid PFM: bad header", name), NULL;
    if (!avframe_check_size(name, header.width, header.height, error)) return NULL;
    if (!pfm_file_size(file)) return error_set(error, "%s: not a valid PFM: it is cut short", name), NULL;
    AVFrame *frame =
        avframe_pool_get(pool, samples_float_format(false), (int)header.width, (int)header.height, error);
    if (!frame) return NULL;
    if (!metadata_edit(frame)) return av_frame_free(&frame), media_no_memory(error), NULL;
    metadata_edit(frame)->grey = header.channels == 1;
    for (int y = 0; y < frame->height; y++)
        for (int c = 0; c < 3; c++) {
            float *row = samples_row(frame, c, frame->height - 1 - y);
            const uint8_t *at =
                file.data + header.length + 4 * (y * header.width * header.channels + c % header.channels);
            for (int x = 0; x < frame->width; x++, at += 4 * header.channels)
                row[x] = av_int2float(header.scale < 0 ? AV_RL32(at) : AV_RB32(at)) / fabsf(header.scale);
        }
    return frame;
}

bool pfm_file_write(OutputFile *file, const AVFrame *frame, Error *error) {
    size_t channels = format_is_grey(frame->format) ? 1 : 3, size = 4 * channels * (size_t)frame->width;
    char header[64];
    snprintf(header, sizeof header, "P%c\n%d %d\n-1.0\n", channels == 1 ? 'f' : 'F', frame->width,
             frame->height);
    uint8_t *row = malloc(size);
    bool ok = row ? output_write(file, header, strlen(header), error) : media_no_memory(error);
    for (int y = frame->height - 1; row && ok && y >= 0; y--) {
        for (size_t c = 0; c < channels; c++) {
            const float *from = samples_row(frame, (int)c, y);
            for (size_t x = 0; x < (size_t)frame->width; x++)
                AV_WL32(row + 4 * (x * channels + c), av_float2int(from[x]));
        }
        ok = output_write(file, row, size, error);
    }
    free(row);
    return ok;
}
