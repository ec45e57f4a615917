#include "src/frei0r/host.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FFMPEG_5 = 8, FFMPEG_7 = 10 }; // libavfilter's versions

Host host_identify(const void *caller) {
    static const char library[] = "libavfilter.so.";
    Host host = {IN_SECONDS, NAN, 1};
    Dl_info file;
    if (!dladdr(caller, &file)) return host;
    const char *slash = strrchr(file.dli_fname, '/'), *name = slash ? slash + 1 : file.dli_fname;
    // A later version, or a static build, may have either unit.
    if (strstr(name, "avfilter") || strncmp(name, "ff", 2) == 0) host.unit = IN_EITHER;
    if (strncmp(name, library, strlen(library)) != 0) return host;
    long version = strtol(name + strlen(library), NULL, 10);
    if (version <= FFMPEG_7) host.unit = IN_MILLISECONDS;
    if (version <= FFMPEG_5) host.row_multiple = 16;
    return host;
}

double host_seconds(Host *host, double time) {
    if (!(fabs(time) < 1e12)) return NAN;
    if (isnan(host->first_time)) host->first_time = time;
    // Frames are more than 2 ms apart, and less than 2 s.
    if (host->unit == IN_EITHER && time != host->first_time)
        host->unit = fabs(time - host->first_time) < 2 ? IN_SECONDS : IN_MILLISECONDS;
    return host->unit == IN_SECONDS ? time : time / 1000;
}
