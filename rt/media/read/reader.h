// Reads a video, an image, a sequence, a folder, a glob or `-` as upright pictures, decoding ahead on its own
// thread into a bounded queue. One thread at a time may call a reader.
#ifndef VPI_RT_MEDIA_READ_READER_H
#define VPI_RT_MEDIA_READ_READER_H

#include "rt/api/host.h"
#include "rt/error.h"
#include "rt/media/picture.h"

#include <stdatomic.h>

typedef struct Reader Reader;

// A seek counts the packets before its frame. To do that once for a file, make one cache for it and put it in
// the options of every reader_open and reader_index of that file. The first that needs it fills it, with 40
// bytes a frame. Readers on any threads may share it, and it must outlive them.
typedef struct PacketCache PacketCache;
// NULL when memory runs out, which as an option means no cache.
PacketCache *packet_cache_create(void);
void packet_cache_destroy(PacketCache *cache);

typedef enum { DECODE_AUTO, DECODE_CPU, DECODE_GPU } DecodeSide;

// Without a `gpu`, the CPU decodes. DECODE_AUTO starts it only for a long job that `only_decodes`. All must
// outlive the reader's pictures.
typedef struct {
    DecodeSide side;
    Gpu *gpu;
    struct Memory *memory;
    struct Profiler *profiler;
    bool only_decodes; // the job reads all of the file, and has no encoder to wait for
} Offload;

typedef struct {
    Offload offload;
    int threads;            // for the codec
    const char *fps;        // the rate of inputs that have none, such as "30000/1001"; NULL for 25
    const atomic_int *stop; // when it turns non-zero, waiting calls fail soon; may be NULL
    Notes notes;
    bool unclamped;       // the caller keeps floats outside 0 to 1
    bool native;          // a video's YUV stays YUV in every layout, and is never smoothed
    PacketCache *packets; // borrowed; may be NULL
    const char *capture;  // "v4l2" or "x11grab" when the name is a device's; otherwise NULL
    int width, height;    // to ask of that device, or 0
    bool prompt; // a pipe's or a device's frames are wanted with the least delay, at some cost in speed
} ReaderOptions;

typedef struct {
    int width, height; // of the first picture
    bool deep, alpha;  // of any picture, so they hold for the whole input
    bool still;        // one image, rather than a video or a sequence
    bool once;         // a pipe, which cannot be opened a second time
    int64_t frames;    // an estimate for progress; 0 when unknown
    bool counted;      // it is exact
    Tags tags;
    double fps;
    char timecode[24]; // of the first frame, as the file has it; empty for none
} ReaderInfo;

typedef enum { READ_PICTURE, READ_END, READ_CUT_SHORT, READ_FAILED } ReadStatus;

Reader *reader_open(const char *path, const ReaderOptions *options, Error *error);
const ReaderInfo *reader_info(const Reader *reader);
// Before the first read: give only the frames from `first` to `end` - 1, seeking where that is exact.
void reader_select(Reader *reader, int64_t first, int64_t end);
// READ_CUT_SHORT is the end of a damaged input: the frames so far are good, and `error` names the shortfall.
ReadStatus reader_next(Reader *reader, Picture **picture, Error *error);
// Pictures outlive their reader; writers that follow it must be closed first. NULL is ignored.
void reader_close(Reader *reader);

// The count and the times that reading the input would give; the caller frees `seconds` and `key`. `key` is
// NULL where a seek decodes from the start. An input that is cut short counts as far as it can be read, with
// the shortfall in `error`, but damage inside an image or a packet shows only when that is decoded. It makes
// no notes. Do not give it a pipe, which it would read from before it fails.
bool reader_index(const char *path, const ReaderOptions *options, FrameIndex *index, Error *error);

#endif
