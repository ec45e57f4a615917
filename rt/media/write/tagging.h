// What an output says about its pixels: matrix, range, transfer, fields and aspect. Pixels are converted to
// whatever the container and the codec can say between them, or else to what a player assumes.
//
// BT.709 at 576 lines, in full range, becomes:
//   H.264 in MP4    BT.709, full     the bitstream says both
//   ProRes in MOV   BT.709, limited  ProRes is always limited
//   MPEG-4 in AVI   BT.601, limited  neither says anything, and players guess by the height
#ifndef VPI_RT_MEDIA_WRITE_TAGGING_H
#define VPI_RT_MEDIA_WRITE_TAGGING_H

#include "rt/media/write/encoder.h"

// Whether players would show a video with these props wrongly if it did not state them.
bool tagging_is_needed(const MediaSource *source);
// Sets the plan's `wishes` from the user's options for the encoder.
bool tagging_read_wishes(EncoderPlan *plan, Error *error);
// Whether the codec compresses the two fields apart when asked to.
bool tagging_codes_fields(const EncoderPlan *plan);
// The stored form of a picture of this size.
AvframeShape tagging_shape(const EncoderPlan *plan, int width, int height);
// The props of a video of this shape, for the caller to free. Notes what is lost or changed. NULL when memory
// runs out.
AVFrame *tagging_for_video(const EncoderPlan *plan, AvframeShape shape);

#endif
