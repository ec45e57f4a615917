// The pages of a TIFF. libvips decodes them, except the kinds that it refuses, which come from libtiff.
#ifndef VPI_RT_MEDIA_STILLS_TIFF_READ_H
#define VPI_RT_MEDIA_STILLS_TIFF_READ_H

#include "rt/media/bytes.h"
#include "rt/media/stills/still_file.h"

typedef struct TiffFile TiffFile;

bool tiff_read_matches(Bytes head);
// Whether it is a camera's raw data in Adobe's form, which libvips takes for its thumbnail.
bool tiff_read_is_dng(Bytes file);
// libvips must be loaded. `input` and `bytes` are borrowed. Thumbnails, masks and pyramids' levels are no
// pages.
TiffFile *tiff_read_open(const MediaInput *input, Bytes bytes, const Notes *notes, StillInfo *info,
                         Error *error);
AVFrame *tiff_read_page(TiffFile *file, int64_t index, AvframePool *pool, Error *error);
// NULL is ignored.
void tiff_read_close(TiffFile *file);

#endif
