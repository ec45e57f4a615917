// A frame's way from and to a codec's picture, on the CPU or the GPU.
#ifndef VPI_RT_MEDIA_CONVERT_H
#define VPI_RT_MEDIA_CONVERT_H

#include "rt/api/host.h"
#include "rt/media/picture.h"

// How many rows a GPU needed first, as the planes of the frame before noted it: of RGB, and of Y, U and V.
typedef struct {
    atomic_int rgb, planes[3];
    atomic_int apart; // frames to come whose RGB is made at once, as an earlier one's was needed after all
} FirstUse;

// Each frame of a video is converted, or sent to, where the frame before was wanted. `file_tags` are the tags
// of its file.
bool frame_unpack(const Engine *engine, Accessor *accessor, const Picture *picture, const Port *type,
                  Tags file_tags, FirstUse *first_use, Frame *frame);

// A video's picture that was unpacked on the GPU stays there until this is called, in case it is an origin.
// `first_use` may be NULL.
void picture_forget_upload(Picture *picture, FirstUse *first_use);

typedef struct {
    const Port *type;
    bool dither;
    bool lossless; // YUV's chroma stays as it is, even where the picture has no fields
    Origin origin; // its picture may be NULL, or of any form
} Packing;

// How many rows share their chroma, if the frame's RGB planes as they are can be packed in whole groups of so
// many; otherwise 0.
int packing_row_group(const Frame *frame, Packing packing, const Picture *picture);
// The GPU converts the rows that only it has.
bool frame_pack(const Engine *engine, Accessor *accessor, const Frame *frame, Packing packing,
                Picture *picture);
// The same with a caller's held launch, which does the packing itself where it can. The frame's planes may
// then have no cells.
bool frame_pack_held(Caller *caller, const Frame *frame, Packing packing, Picture *picture);

#endif
