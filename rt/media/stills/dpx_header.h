// The fields of a DPX header that FFmpeg neither reads nor writes: the orientation, and what describes the
// picture, such as its transfer, key code and timecode.
#ifndef VPI_RT_MEDIA_STILLS_DPX_HEADER_H
#define VPI_RT_MEDIA_STILLS_DPX_HEADER_H

#include "rt/media/avframe.h"
#include "rt/media/bytes.h"
#include "rt/media/write/output_file.h"

// Fails only when memory runs out.
bool dpx_header_take(AVFrame *frame, Bytes file);
// Writes what FFmpeg has encoded, with the fields of the picture that it came from.
bool dpx_header_write(OutputFile *file, Bytes encoded, const AVFrame *props, Error *error);

#endif
