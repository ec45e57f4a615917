// What a part of a video says of itself, in the metadata of its track, so that --join can check it:
//
//   vpi part 2/4 frames=25:50 of=0:100 input=5f0c21aa job=09be77d3 fps=0/0
#ifndef VPI_RT_MEDIA_WRITE_MANIFEST_H
#define VPI_RT_MEDIA_WRITE_MANIFEST_H

#include "rt/media/read/file_list.h"

// Starts the entry that --shard and --frames add to a track, which is true of that file only.
#define PART_MANIFEST_PREFIX "vpi part "

struct AVStream;

typedef struct PartManifest {
    int64_t shard, shard_count;     // 0 for a part that --frames alone made
    int64_t first, end;             // `end` may lie past the input's
    int64_t whole_first, whole_end; // the frames that all the parts share
    uint32_t input, job;            // hashes; `job` is 0 without --shard
    struct {
        int num, den;
    } fps; // of --fps, or 0/0
} PartManifest;

// These add to a hash. A file counts by its size and some of its bytes, so that a copy on another machine is
// the same. False for one that is not a regular file, or cannot be read.
void manifest_hash_text(uint32_t *hash, const char *text);
bool manifest_hash_file(uint32_t *hash, const char *path);
// `files` are those of a sequence, or empty.
bool manifest_hash_input(uint32_t *hash, const char *path, const FileList *files);

// False when the text of --fps is no rate.
bool manifest_set_rate(PartManifest *manifest, const char *text);

// Takes `input` from the arguments. It writes nothing for a pipe, or where the muxer has no place for it.
// False when memory runs out.
bool manifest_write(PartManifest manifest, const char *path, const FileList *files, const char *muxer,
                    struct AVStream *stream);
// False when the stream has none that makes sense.
bool manifest_read(const struct AVStream *stream, PartManifest *manifest);

#endif
