// Writes pictures as one image file, or as a file each.
#ifndef VPI_RT_MEDIA_STILLS_IMAGE_SINK_H
#define VPI_RT_MEDIA_STILLS_IMAGE_SINK_H

#include "rt/media/scaler.h"
#include "rt/media/write/encoder.h"

typedef enum {
    IMAGES_ONE,
    IMAGES_NUMBERED,
    IMAGES_FOLDER, // each under the name, and so in the format, of the file that it came from
} ImageNaming;

typedef struct ImageSink ImageSink;

// `path` and `plan` are borrowed. For a folder, the plan only says how pictures are packed.
ImageSink *image_sink_open(const char *path, ImageNaming naming, const EncoderPlan *plan, Error *error);
bool image_sink_is_one_file(const ImageSink *sink);
// `picture->place` numbers the file. Unless there is one file, threads may put at once,
// each with its own scaler.
bool image_sink_put(ImageSink *sink, Picture *picture, Scaler *scaler, Error *error);
bool image_sink_close(ImageSink *sink, WriteEnding ending, Error *error);

#endif
