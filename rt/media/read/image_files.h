// The files of a sequence of images, whichever library decodes each. Any thread may call.
#ifndef VPI_RT_MEDIA_READ_IMAGE_FILES_H
#define VPI_RT_MEDIA_READ_IMAGE_FILES_H

#include "rt/media/read/file_list.h"
#include "rt/media/stills/still_file.h"

// The pointers are borrowed.
typedef struct {
    const FileList *list;
    AVRational rate;
    StopFlags stop;
    const Notes *notes;
} ImageFiles;

// Opens every file. Of `found`, it sets `deep`, `floats` and `alpha` where any file has them.
bool image_files_probe(const ImageFiles *files, StillInfo *found, Error *error);
// The first picture of a file, as stored. The caller frees it; NULL after a failure.
AVFrame *image_files_read(const ImageFiles *files, int64_t index, AvframePool *pool, Error *error);

#endif
