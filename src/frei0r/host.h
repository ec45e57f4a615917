// Where FFmpeg departs from frei0r. It gives milliseconds for seconds, and nonsense for a frame that it has
// had to copy. Version 5 pads the rows of frames.
#ifndef VPI_SRC_FREI0R_HOST_H
#define VPI_SRC_FREI0R_HOST_H

typedef enum { IN_SECONDS, IN_MILLISECONDS, IN_EITHER } TimeUnit;

typedef struct {
    TimeUnit unit;
    double first_time; // NAN before it
    int row_multiple;  // in pixels; other widths come with padding that the plug-in is not told of
} Host;

// `caller` is an address in the host's code.
Host host_identify(const void *caller);
// NAN where the host has lost the time.
double host_seconds(Host *host, double time);

#endif
