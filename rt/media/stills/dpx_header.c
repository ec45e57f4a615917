#include "rt/media/stills/dpx_header.h"

#include "rt/media/stills/metadata.h"

enum {
    PIXELS_START = 4,
    FILE_SIZE = 16,
    INDUSTRY_SIZE = 28,
    ORIENTATION = 768,
    TRANSFER = 801,
    ELEMENT_START = 808,
    INDUSTRY = 1664,
    HEADER_SIZE = 2048,
    LINEAR = 2,
    UNDEFINED = 0xff,
};

enum { TEXT = 0 };

// Each run is of text, or of numbers with `unit` bytes.
static const struct {
    int start, end, unit;
} FIELDS[] = {
    {260, 660, TEXT},            // project and copyright
    {TRANSFER, TRANSFER + 2, 1}, // and colorimetry
    {1432, 1620, TEXT},          // the source's name and date, and the scanner
    {INDUSTRY, 1712, TEXT},      // key code and film format
    {1712, 1732, 4},             // frame counts, rate and shutter
    {1732, 1864, TEXT},          // frame name and slate
    {1920, 1928, 4},             // timecode and user bits
    {1928, 1932, 1},             // interlace and video standard
    {1932, 1952, 4},             // rates and gamma; the levels after them depend on the depth
};

static bool is_big_endian(Bytes file) {
    return BYTES_HAVE(file, 0, "SDPX");
}

// BLOCK_DPX is a big-endian header.
static void copy_fields(uint8_t to[HEADER_SIZE], Bytes from, bool swap) {
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++)
        for (int at = FIELDS[i].start; at < FIELDS[i].end && (size_t)FIELDS[i].end <= from.size; at++)
            to[at] = from.data[swap && FIELDS[i].unit ? at ^ (FIELDS[i].unit - 1) : at];
}

bool dpx_header_take(AVFrame *frame, Bytes file) {
    static const int exif[] = {1, 2, 4, 3, 5, 6, 8, 7};
    bool big = is_big_endian(file), informs = false;
    uint64_t orientation = bytes_number(file, ORIENTATION, 2, big);
    if (orientation < 8 && av_dict_set_int(&frame->metadata, "Orientation", exif[orientation], 0) < 0)
        return false;
    uint8_t header[HEADER_SIZE];
    memset(header, UNDEFINED, sizeof header);
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++)
        if (FIELDS[i].unit == TEXT)
            memset(header + FIELDS[i].start, 0, (size_t)(FIELDS[i].end - FIELDS[i].start));
    copy_fields(header, bytes_part(file, 0, bytes_number(file, PIXELS_START, 4, big)), !big);
    // FFmpeg writes LINEAR whatever it is given.
    for (int at = 0; at < HEADER_SIZE; at++) {
        bool usual = (at == TRANSFER || at == TRANSFER + 1) && header[at] == LINEAR;
        informs |= header[at] && header[at] != UNDEFINED && !usual;
    }
    return !informs || metadata_append(frame, BLOCK_DPX, (Bytes){header, sizeof header});
}

bool dpx_header_write(OutputFile *file, Bytes encoded, const AVFrame *props, Error *error) {
    Bytes kept = metadata_block(props, BLOCK_DPX);
    if (!kept.size) return output_write(file, encoded.data, encoded.size, error);
    bool big = is_big_endian(encoded);
    Bytes pixels = bytes_from(encoded, bytes_number(encoded, PIXELS_START, 4, big));
    uint8_t header[HEADER_SIZE];
    memcpy(header, encoded.data, INDUSTRY);
    memcpy(header + INDUSTRY, kept.data + INDUSTRY, HEADER_SIZE - INDUSTRY);
    copy_fields(header, kept, !big);
    bytes_store(header + PIXELS_START, HEADER_SIZE, 4, big);
    bytes_store(header + ELEMENT_START, HEADER_SIZE, 4, big);
    bytes_store(header + FILE_SIZE, HEADER_SIZE + pixels.size, 4, big);
    bytes_store(header + INDUSTRY_SIZE, HEADER_SIZE - INDUSTRY, 4, big);
    return output_write(file, header, sizeof header, error) &&
           output_write(file, pixels.data, pixels.size, error);
}
