#include "rt/media/stills/tiff_tags.h"

#include "rt/media/ffmpeg.h"

#include <stdlib.h>

enum {
    ENTRY_SIZE = 12,
    TYPE_LONG = 4,
    TAG_STRIP_OFFSETS = 0x111,
    TAG_EXIF = 0x8769,
    TAG_GPS = 0x8825,
    MOST_ENTRIES = 256,
    MOST_VALUE = 60000, // a block must fit a JPEG segment
};

typedef struct {
    Bytes bytes;
    bool big_endian;
    int word; // the size of an offset: 8 in BigTIFF
} Structure;

typedef struct {
    unsigned tag, type;
    Bytes value;
    bool big_endian;
    uint64_t shift; // added to each number
} TiffEntry;

typedef struct {
    TiffEntry items[MOST_ENTRIES];
    size_t count;
} Directory;

// Directories in the making, for offset `base` on.
typedef struct {
    TiffPiece piece;
    size_t base;
    bool big_endian, failed;
} TiffBuilder;

// The bytes in one value of each type, and in each of its numbers.
static const uint8_t SIZES[][2] = {{0, 0}, {1, 1}, {1, 1}, {2, 2}, {4, 4}, {8, 4}, {1, 1},
                                   {1, 1}, {2, 2}, {4, 4}, {8, 4}, {4, 4}, {8, 8}};

static Structure structure_of(Bytes bytes) {
    bool big_endian = BYTES_HAVE(bytes, 0, "MM");
    return (Structure){bytes, big_endian, bytes_number(bytes, 2, 2, big_endian) == 43 ? 8 : 4};
}

static uint64_t number_at(const Structure *tiff, uint64_t at, int size) {
    return bytes_number(tiff->bytes, at, size, tiff->big_endian);
}

// The place of entry `index`; one past the last holds the offset of the next directory.
static uint64_t entry_place(const Structure *tiff, uint64_t directory, uint64_t index) {
    return directory + (tiff->word == 8 ? 8 : 2) + index * (4 + 2 * (uint64_t)tiff->word);
}

static uint64_t entry_count(const Structure *tiff, uint64_t directory) {
    return directory ? number_at(tiff, directory, tiff->word == 8 ? 8 : 2) & UINT16_MAX : 0;
}

// 0 when there is none.
static uint64_t find_entry(const Structure *tiff, uint64_t directory, unsigned tag) {
    for (uint64_t i = 0; i < entry_count(tiff, directory); i++)
        if (number_at(tiff, entry_place(tiff, directory, i), 2) == tag)
            return entry_place(tiff, directory, i);
    return 0;
}

bool tiff_has_tag(Bytes file, uint64_t directory, unsigned tag) {
    Structure tiff = structure_of(file);
    return find_entry(&tiff, directory, tag) != 0;
}

// Of the first directory: description, make, model, software, date, artist, rating, copyright, and Windows'
// own.
static bool is_descriptive(unsigned tag) {
    return (tag >= 0x10e && tag <= 0x110) || tag == 0x131 || tag == 0x132 || tag == 0x13b || tag == 0x4746 ||
           tag == 0x8298 || (tag >= 0x9c9b && tag <= 0x9c9f);
}

// The interoperability directory is only pointed to, and a maker's note is full of offsets.
static bool is_movable(unsigned tag) {
    return tag != 0xa005 && tag != 0x927c;
}

static bool is_any(unsigned tag) {
    return tag != 0;
}

static void gather(Directory *into, const Structure *tiff, uint64_t directory, bool (*wanted)(unsigned tag),
                   uint64_t most) {
    for (uint64_t i = 0; i < entry_count(tiff, directory) && into->count < MOST_ENTRIES - 2; i++) {
        uint64_t at = entry_place(tiff, directory, i), field = at + 4 + (uint64_t)tiff->word;
        TiffEntry entry = {
            (unsigned)number_at(tiff, at, 2), (unsigned)number_at(tiff, at + 2, 2), {0}, tiff->big_endian, 0};
        if (entry.type >= sizeof SIZES / sizeof *SIZES || !wanted(entry.tag)) continue;
        uint64_t size = (number_at(tiff, at + 4, tiff->word) & UINT32_MAX) * SIZES[entry.type][0];
        entry.value = bytes_part(
            tiff->bytes, size <= (uint64_t)tiff->word ? field : number_at(tiff, field, tiff->word), size);
        bool known = false;
        for (size_t k = 0; k < into->count; k++) known |= into->items[k].tag == entry.tag;
        if (entry.value.size && size <= most && !known) into->items[into->count++] = entry;
    }
}

// Returns the offset of that many zeros.
static size_t reserve(TiffBuilder *builder, size_t size) {
    TiffPiece *piece = &builder->piece;
    size_t start = piece->size + (builder->base + piece->size) % 2;
    uint8_t *data = builder->failed ? NULL : realloc(piece->data, start + size);
    if (!data) return builder->failed = true, 0;
    memset(data + piece->size, 0, start + size - piece->size);
    *piece = (TiffPiece){data, start + size};
    return builder->base + start;
}

static void put(TiffBuilder *builder, size_t at, uint64_t number, int size) {
    if (!builder->failed)
        bytes_store(builder->piece.data + (at - builder->base), number, size, builder->big_endian);
}

static int by_tag(const void *a, const void *b) {
    return (int)((const TiffEntry *)a)->tag - (int)((const TiffEntry *)b)->tag;
}

static size_t put_directory(TiffBuilder *builder, Directory *directory) {
    qsort(directory->items, directory->count, sizeof(TiffEntry), by_tag);
    size_t start = reserve(builder, 2 + directory->count * ENTRY_SIZE + 4), at = start + 2;
    put(builder, start, directory->count, 2);
    for (size_t i = 0; i < directory->count; i++, at += ENTRY_SIZE) {
        const TiffEntry *entry = &directory->items[i];
        size_t place = entry->value.size > 4 ? reserve(builder, entry->value.size) : at + 8;
        put(builder, at, entry->tag, 2);
        put(builder, at + 2, entry->type, 2);
        put(builder, at + 4, entry->value.size / SIZES[entry->type][0], 4);
        if (entry->value.size > 4) put(builder, at + 8, place, 4);
        for (size_t k = 0, unit = SIZES[entry->type][1]; k < entry->value.size; k += unit)
            put(builder, place + k,
                bytes_number(entry->value, k, (int)unit, entry->big_endian) + entry->shift, (int)unit);
    }
    return start;
}

// Writes `first` with the EXIF of `from` added, and returns its offset.
static size_t put_exif(TiffBuilder *builder, Directory *first, const Structure *from, uint64_t directory) {
    static const unsigned pointers[] = {TAG_EXIF, TAG_GPS};
    uint8_t offsets[2][4];
    gather(first, from, directory, is_descriptive, MOST_VALUE);
    for (int i = 0; i < 2; i++) {
        uint64_t at = find_entry(from, directory, pointers[i]);
        int size = number_at(from, at + 2, 2) >= 16 ? 8 : 4;
        Directory inner = {.count = 0};
        if (at)
            gather(&inner, from, number_at(from, at + 4 + (uint64_t)from->word, size), is_movable,
                   MOST_VALUE);
        if (!inner.count) continue;
        bytes_store(offsets[i], put_directory(builder, &inner), 4, true);
        first->items[first->count++] = (TiffEntry){pointers[i], TYPE_LONG, {offsets[i], 4}, true, 0};
    }
    return put_directory(builder, first);
}

static TiffPiece finish(TiffBuilder *builder) {
    if (!builder->failed) return builder->piece;
    free(builder->piece.data);
    return (TiffPiece){0};
}

TiffPiece tiff_extract_exif(Bytes file, uint64_t directory) {
    Structure tiff = structure_of(file);
    TiffBuilder builder = {.big_endian = tiff.big_endian};
    Directory first = {.count = 0};
    put(&builder, reserve(&builder, 8), tiff.big_endian ? 'M' * 0x101 : 'I' * 0x101, 2);
    put(&builder, 2, 42, 2);
    put(&builder, 4, put_exif(&builder, &first, &tiff, directory), 4);
    return finish(&builder);
}

static bool flush_pending(TiffChain *chain, OutputFile *file, Error *error) {
    bool ok = !file || output_write(file, chain->pending.data, chain->pending.size, error);
    chain->written += chain->pending.size;
    free(chain->pending.data);
    chain->pending = (TiffPiece){0};
    return ok;
}

// The page is copied whole, and followed by a new directory that leads to its strips where they now are.
bool tiff_chain_add(TiffChain *chain, OutputFile *file, Bytes page, Bytes exif, Error *error) {
    enum { HEADER_SIZE = 8 };
    Structure tiff = structure_of(page), block = structure_of(exif);
    if (!chain->written && !chain->pending.data) {
        *chain = (TiffChain){{malloc(HEADER_SIZE), HEADER_SIZE}, 4, 0};
        if (!chain->pending.data) return media_no_memory(error);
        memcpy(chain->pending.data, page.data, HEADER_SIZE);
    }
    size_t place = chain->written + chain->pending.size;
    TiffBuilder builder = {.base = place + page.size, .big_endian = tiff.big_endian};
    Directory first = {.count = 0};
    gather(&first, &tiff, number_at(&tiff, 4, 4), is_any, UINT32_MAX);
    for (size_t i = 0; i < first.count; i++)
        if (first.items[i].tag == TAG_STRIP_OFFSETS) first.items[i].shift = place;
    size_t start = put_exif(&builder, &first, &block, number_at(&block, 4, 4));
    bytes_store(chain->pending.data + chain->link, start, 4, tiff.big_endian);
    bool ok = (!builder.failed || media_no_memory(error)) &&
              (builder.base + builder.piece.size <= UINT32_MAX ||
               error_set(error, "%s: a TIFF cannot pass 4 GiB; write a numbered sequence", file->name));
    ok = flush_pending(chain, ok ? file : NULL, error) && ok &&
         output_write(file, page.data, page.size, error);
    *chain = (TiffChain){builder.piece, start + 2 + first.count * ENTRY_SIZE - builder.base, builder.base};
    return ok;
}

bool tiff_chain_end(TiffChain *chain, OutputFile *file, Error *error) {
    bool ok = flush_pending(chain, file, error);
    *chain = (TiffChain){0};
    return ok;
}
