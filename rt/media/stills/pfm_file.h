// Portable float maps. FFmpeg 5.1 reads and writes them upside down, and libvips changes their values.
#ifndef VPI_RT_MEDIA_STILLS_PFM_FILE_H
#define VPI_RT_MEDIA_STILLS_PFM_FILE_H

#include "rt/media/avframe.h"
#include "rt/media/bytes.h"
#include "rt/media/write/output_file.h"

bool pfm_file_matches(Bytes head);
// The length of the first image, with its header; 0 if it is not whole.
size_t pfm_file_size(Bytes file);
AVFrame *pfm_file_read(const char *name, Bytes file, AvframePool *pool, Error *error);
// The frame holds floats, in colour or grey.
bool pfm_file_write(OutputFile *file, const AVFrame *frame, Error *error);

#endif
