#include "rt/media/stills/exr_header.h"

#include <ctype.h>
#include <libavutil/intfloat.h>
#include <stdio.h>
#include <strings.h>

enum { PREAMBLE_SIZE = 8, DEEP = 0x800, PARTS = 0x1000, HALF = 1, DWAA = 8, DWAB = 9 };

typedef struct {
    const char *name;
    uint64_t type;
} ExrChannel;

bool exr_header_matches(Bytes head) {
    return BYTES_HAVE(head, 0, "v/1\1");
}

// NULL if it is empty or has no end.
static const char *take_word(Bytes *rest) {
    const char *word = (const char *)rest->data;
    if (!word || !rest->size || !*word || !memchr(word, 0, rest->size)) return NULL;
    *rest = bytes_from(*rest, strlen(word) + 1);
    return word;
}

bool exr_header_next(Bytes *rest, ExrAttribute *attribute) {
    Bytes after = *rest;
    if (!(attribute->name = take_word(&after)) || !take_word(&after)) return false;
    uint64_t size = bytes_number(after, 0, 4, false);
    if (after.size < 4 + size) return false;
    attribute->value = bytes_part(after, 4, size);
    attribute->whole = bytes_part(*rest, 0, rest->size - after.size + 4 + size);
    *rest = bytes_from(*rest, attribute->whole.size);
    return true;
}

static bool next_channel(Bytes *rest, ExrChannel *channel) {
    enum { DESCRIPTION_SIZE = 16 };
    if (!(channel->name = take_word(rest))) return false;
    channel->type = bytes_number(*rest, 0, 4, false);
    *rest = bytes_from(*rest, DESCRIPTION_SIZE);
    return true;
}

// The name less the layer's, or "" for a channel of another layer.
static const char *within(const char *layer, const char *name) {
    size_t length = strlen(layer);
    return !length ? name : strncmp(name, layer, length) == 0 && name[length] == '.' ? name + length + 1 : "";
}

static bool has_channel(Bytes list, const char *layer, const char *name) {
    for (ExrChannel channel; next_channel(&list, &channel);)
        if (strcasecmp(within(layer, channel.name), name) == 0) return true;
    return false;
}

// The letters of the layer's picture, or NULL. Renderers store positions and normals as XYZ and UVW.
static const char *letters_of(Bytes list, const char *layer) {
    static const char *const sets[] = {"RGBA", "XYZA", "UVWA", "YA"};
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
        if (has_channel(list, layer, (char[]){sets[i][0], 0})) return sets[i];
    return NULL;
}

// Blender calls the finished picture Combined.
static void choose_layer(ExrHeader *header, Bytes list) {
    for (ExrChannel channel; next_channel(&list, &channel);) {
        const char *dot = strrchr(channel.name, '.');
        if (!dot || strcasecmp(dot, ".R") != 0) continue;
        bool finished = strstr(channel.name, "Combined.") != NULL;
        if (finished || !*header->layer)
            snprintf(header->layer, sizeof header->layer, "%.*s", (int)(dot - channel.name), channel.name);
        if (finished) return;
    }
}

static void read_channels(ExrHeader *header, Bytes list) {
    if (!letters_of(list, "")) choose_layer(header, list);
    const char *letters = letters_of(list, header->layer);
    if (!(header->found = letters != NULL)) return;
    bool chroma = *letters == 'Y' && has_channel(list, header->layer, "RY");
    header->grey = *letters == 'Y' && !chroma;
    header->alpha = has_channel(list, header->layer, "A");
    header->luminance = *letters != 'X' && has_channel(list, header->layer, "Y");
    unsigned types = 0;
    for (ExrChannel channel; next_channel(&list, &channel);) {
        const char *name = within(header->layer, channel.name);
        if ((*name && !name[1] && strchr(letters, toupper((unsigned char)*name))) ||
            (chroma && (strcmp(name, "RY") == 0 || strcmp(name, "BY") == 0)))
            types |= 1U << (channel.type & 3);
        else
            header->further++;
    }
    header->luminance &= chroma || header->further > 0;
    header->halves = types == 1U << HALF;
    header->mixed = (types & (types - 1)) != 0;
}

static ExrWindow read_window(Bytes value) {
    int32_t edges[4];
    for (uint64_t i = 0; i < 4; i++) edges[i] = (int32_t)bytes_number(value, 4 * i, 4, false);
    return (ExrWindow){edges[0], edges[1], edges[2], edges[3]};
}

ExrHeader exr_header_read(Bytes file) {
    uint64_t flags = bytes_number(file, 4, 4, false);
    ExrHeader header = {.many_samples = (flags & DEEP) != 0, .parts = (flags & PARTS) != 0, .aspect = 1};
    Bytes rest = bytes_from(file, PREAMBLE_SIZE), channels = {0};
    for (ExrAttribute attribute; exr_header_next(&rest, &attribute);) {
        const char *name = attribute.name;
        Bytes value = attribute.value;
        if (strcmp(name, "channels") == 0) channels = value;
        if (strcmp(name, "dataWindow") == 0) header.data = read_window(value);
        if (strcmp(name, "displayWindow") == 0) header.display = read_window(value);
        if (strcmp(name, "pixelAspectRatio") == 0)
            header.aspect = av_int2float((uint32_t)bytes_number(value, 0, 4, false));
        if (strcmp(name, "compression") == 0) {
            uint64_t compression = bytes_number(value, 0, 1, false);
            header.dwa = compression == DWAA || compression == DWAB;
        }
    }
    if (BYTES_HAVE(rest, 0, "\0"))
        header.attributes = bytes_part(file, PREAMBLE_SIZE, file.size - PREAMBLE_SIZE - rest.size);
    read_channels(&header, channels);
    return header;
}
