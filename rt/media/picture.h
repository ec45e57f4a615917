// One frame in the form that its codec uses, and conversion to and from the planes that scripts see.
#ifndef VPI_RT_MEDIA_PICTURE_H
#define VPI_RT_MEDIA_PICTURE_H

#include "lang/prelude/yuv_pixel.h"
#include "lang/tags.h"
#include "rt/frame_time.h"
#include "rt/media/planes.h"

#include <stddef.h>

typedef struct Picture Picture;

// The picture that a script was given, in the size and format of the one that is packed. Where the pixels
// that share a chroma sample are as they were unpacked from it, its samples are taken.
struct Origin {
    const Picture *picture;
    bool deep, unclamped; // of the planes that it was unpacked to
    void *const *native;  // its planes on a device, for a launch
};

int picture_width(const Picture *picture);
int picture_height(const Picture *picture);
FrameTime picture_time(const Picture *picture);
// The tags that its samples have, with the others from `file_tags`.
Tags picture_tags(const Picture *picture, Tags file_tags);
bool picture_is_yuv(const Picture *picture);
bool picture_is_float(const Picture *picture);
// Whether YUV planes with these tags mean the same in it, their depth aside.
bool picture_suits(const Picture *picture, Tags tags);
// Whether the first, which may be NULL, can be the other's Origin.
bool picture_is_like(const Picture *origin, const Picture *picture);
// Any thread; NULL is ignored.
void picture_release(Picture *picture);

// Both convert rows [top, bottom), where `top` is even and `bottom` is even or the height. Threads may
// convert different rows of one picture at once. Packing may read any row of `from`; a missing alpha plane is
// opaque.
void picture_unpack(const Picture *picture, const Planes *to, int top, int bottom);
void picture_pack(Picture *picture, const Planes *from, int top, int bottom);

// The same conversions on a GPU, with the same bytes, so that frames cross the bus in their small form. There
// the planes follow each other in one block, and their rows start on whole words.
typedef struct {
    int rows;
    size_t offset[4], size; // in bytes
} PictureBytes;

// Of its first `rows`. It must be YUV.
PictureBytes picture_bytes(const Picture *picture, int rows);
// From the picture to a block on the host that is laid out so, or with `into_picture` back.
void picture_copy(const Picture *picture, const PictureBytes *bytes, char *block, bool into_picture);
// For a picture of YUV on the host.
YuvTask picture_host_task(const Picture *picture, const Planes *planes);
// `native` and `planes` hold device addresses, each 256-byte aligned.
YuvTask picture_device_task(const Picture *picture, void *const native[4], const Planes *planes);

#endif
