#include "rt/media/stills/headers.h"

static int byte_at(Bytes bytes, uint64_t at) {
    return (int)bytes_number(bytes, at, 1, true);
}

JpegHeader headers_jpeg(Bytes file) {
    enum { BASELINE = 0xc0, LOSSLESS = 0xc3, TABLES = 0xc4, ARITHMETIC = 0xc9, APP0 = 0xe0, JPEG_LS = 0xf7 };
    JpegHeader header = {0};
    for (uint64_t at = 2; byte_at(file, at) == 0xff;) {
        int marker = byte_at(file, at + 1);
        if (marker == APP0 && BYTES_HAVE(file, at + 4, "JFIF\0")) {
            header.unit = byte_at(file, at + 11);
            header.x_density = (int)bytes_number(file, at + 12, 2, true);
            header.y_density = (int)bytes_number(file, at + 14, 2, true);
        }
        if ((marker >= BASELINE && marker < TABLES) || (marker >= ARITHMETIC && marker <= ARITHMETIC + 1) ||
            marker == JPEG_LS) {
            header.exotic = marker == LOSSLESS || marker == JPEG_LS || byte_at(file, at + 4) > 8;
            break;
        }
        at += marker == 0xff ? 1 : 2 + bytes_number(file, at + 2, 2, true);
    }
    return header;
}

// The contents of the first box, and its type; `boxes` moves past it.
static Bytes take_box(Bytes *boxes, Bytes *type) {
    uint64_t size = bytes_number(*boxes, 0, 4, true), start = size == 1 ? 16 : 8;
    if (size <= 1) size = size ? bytes_number(*boxes, 8, 8, true) : boxes->size;
    Bytes box = bytes_part(*boxes, 0, size);
    *boxes = size < start ? (Bytes){0} : bytes_from(*boxes, size);
    *type = bytes_part(box, 4, 4);
    return bytes_from(box, start);
}

static Bytes find_box(Bytes boxes, const char *wanted) {
    for (Bytes type; boxes.size;) {
        Bytes box = take_box(&boxes, &type);
        if (bytes_match(type, 0, wanted, 4)) return box;
    }
    return (Bytes){0};
}

bool headers_is_heif(Bytes head) {
    static const char brands[][5] = {"avif", "heic", "heix", "heim", "heis", "mif1", "mif2"};
    for (size_t i = 0; i < sizeof brands / sizeof *brands; i++)
        if (BYTES_HAVE(head, 4, "ftyp") && bytes_match(head, 8, brands[i], 4)) return true;
    return false;
}

// Takes the property with this number, counted from 1, from every item in the `ipma` box, which is writable.
// Returns whether `item` had it.
static bool take_property(Bytes map, uint64_t item, uint64_t property) {
    int id_size = byte_at(map, 0) ? 4 : 2, size = byte_at(map, 3) & 1 ? 2 : 1;
    bool had = false;
    for (uint64_t at = 8; at < map.size;) {
        bool wanted = bytes_number(map, at, id_size, true) == item;
        int count = byte_at(map, at + (uint64_t)id_size);
        for (at += (uint64_t)id_size + 1; count-- > 0; at += (uint64_t)size) {
            if ((bytes_number(map, at, size, true) & (size == 1 ? 0x7f : 0x7fff)) != property) continue;
            memset((uint8_t *)map.data + at, 0, (size_t)size);
            had |= wanted;
        }
    }
    return had;
}

HeifHeader headers_heif(Bytes file) {
    enum { VERSION_SIZE = 4, MOST_PROPERTIES = 1000 };
    // By quarter turns to the left, and then no flip, one of top and bottom, or one of left and right.
    static const int orientations[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
    Bytes meta = bytes_from(find_box(file, "meta"), VERSION_SIZE);
    Bytes references = bytes_from(find_box(meta, "iref"), VERSION_SIZE), primary = find_box(meta, "pitm");
    Bytes properties = find_box(find_box(meta, "iprp"), "ipco"),
          map = find_box(find_box(meta, "iprp"), "ipma");
    uint64_t item = bytes_number(primary, VERSION_SIZE, byte_at(primary, 0) ? 4 : 2, true);
    HeifHeader header = {.premultiplied = find_box(references, "prem").size > 0};
    int turns = 0, flip = 0;
    for (uint64_t number = 1; properties.size && number < MOST_PROPERTIES; number++) {
        Bytes type, box = take_box(&properties, &type);
        if (BYTES_HAVE(type, 0, "colr") && BYTES_HAVE(box, 0, "nclx") && !header.primaries) {
            header.primaries = (int)bytes_number(box, 4, 2, true);
            header.transfer = (int)bytes_number(box, 6, 2, true);
        }
        if (BYTES_HAVE(type, 0, "irot") && take_property(map, item, number)) turns = byte_at(box, 0) & 3;
        if (BYTES_HAVE(type, 0, "imir") && take_property(map, item, number)) flip = 1 + (byte_at(box, 0) & 1);
    }
    header.orientation = orientations[turns][flip];
    return header;
}

static uint64_t gif_palette_size(int flags) {
    return flags & 0x80 ? 3U << ((flags & 7) + 1) : 0;
}

size_t headers_gif_start(Bytes file) {
    return 13 + gif_palette_size(byte_at(file, 10));
}

AnimationHeader headers_gif(Bytes file) {
    enum { EXTENSION = '!', IMAGE = ',', CONTROL = 0xf9, APPLICATION = 0xff, TO_BACKGROUND = 2 };
    AnimationHeader header = {.plays = 1};
    uint64_t at = headers_gif_start(file);
    for (int kind; (kind = byte_at(file, at)) == EXTENSION || kind == IMAGE; at++) {
        int label = kind == EXTENSION ? byte_at(file, at + 1) : 0;
        if (label == CONTROL && (byte_at(file, at + 3) >> 2 & 7) >= TO_BACKGROUND) header.clears = true;
        if (label == APPLICATION && BYTES_HAVE(file, at + 3, "NETSCAPE2.0\3\1")) {
            int repeats = (int)bytes_number(file, at + 16, 2, false);
            header.plays = repeats ? repeats + 1 : 0;
        }
        at += kind == EXTENSION ? 2 : 11 + gif_palette_size(byte_at(file, at + 9));
        while (byte_at(file, at)) at += 1 + (uint64_t)byte_at(file, at);
    }
    return header;
}

AnimationHeader headers_apng(Bytes file) {
    uint64_t at = 8;
    while (at < file.size && !BYTES_HAVE(file, at + 4, "acTL")) at += 12 + bytes_number(file, at, 4, true);
    return (AnimationHeader){.plays = (int)(bytes_number(file, at + 12, 4, true) & INT32_MAX)};
}
