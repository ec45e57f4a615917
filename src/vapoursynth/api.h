// The parts of VapourSynth's API 4.0 that the plug-in uses, declared here since Debian has no package of it.
#ifndef VPI_SRC_VAPOURSYNTH_API_H
#define VPI_SRC_VAPOURSYNTH_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct VSCore VsCore;
typedef struct VSFrame VsFrame;
typedef struct VSFrameContext VsFrameContext;
typedef struct VSMap VsMap;
typedef struct VSNode VsNode;
typedef struct VSPlugin VsPlugin;
typedef struct VsApi VsApi;

enum { VS_API_VERSION = 4 << 16 };
enum { VS_GREY = 1, VS_RGB, VS_YUV };
enum { VS_INTEGER, VS_FLOAT };
enum { VS_PARALLEL, VS_PARALLEL_REQUESTS, VS_UNORDERED };
enum { VS_ERROR = -1, VS_INITIAL, VS_FRAMES_READY };
enum { VS_ANY_FRAMES, VS_SAME_FRAME = 2 };
enum { VS_PROPERTY_INT = 1, VS_PROPERTY_FLOAT, VS_PROPERTY_DATA };
enum { VS_INFORMATION = 1, VS_WARNING };
enum { VS_REPLACE };
enum { VS_UTF8 = 1 };

typedef struct {
    int family, sample_type, bits, bytes, shift_x, shift_y, planes;
} VsFormat;

typedef struct {
    VsFormat format;
    int64_t fps_numerator, fps_denominator;
    int width, height, frames;
} VsVideoInfo;

typedef struct {
    const char *name;
    int version, api, threads;
    int64_t most_bytes, used_bytes;
} VsCoreInfo;

typedef struct {
    VsNode *source;
    int pattern;
} VsDependency;

typedef void VsFunction(const VsMap *in, VsMap *out, void *user, VsCore *core, const VsApi *api);
typedef const VsFrame *VsGetFrame(int number, int reason, void *filter, void **state, VsFrameContext *context,
                                  VsCore *core, const VsApi *api);
typedef void VsFree(void *filter, VsCore *core, const VsApi *api);
typedef void (*VsUnused)(void);

typedef struct {
    VsUnused slot_0;
    int (*configPlugin)(const char *identifier, const char *space, const char *name, int version, int api,
                        int flags, VsPlugin *plugin);
    int (*registerFunction)(const char *name, const char *arguments, const char *results,
                            VsFunction *function, void *user, VsPlugin *plugin);
} VsPluginApi;

// The table only ever grows at its end. A gap is named for its first slot.
struct VsApi {
    void (*createVideoFilter)(VsMap *out, const char *name, const VsVideoInfo *info, VsGetFrame *get,
                              VsFree *release, int mode, const VsDependency *dependencies, int count,
                              void *filter, VsCore *core);
    VsUnused slot_1[6];
    void (*freeNode)(VsNode *node);
    VsUnused slot_8[2];
    const VsVideoInfo *(*getVideoInfo)(VsNode *node);
    VsUnused slot_11[2];
    VsFrame *(*newVideoFrame2)(const VsFormat *format, int width, int height, const VsFrame **sources,
                               const int *planes, const VsFrame *properties, VsCore *core);
    VsUnused slot_14[2];
    void (*freeFrame)(const VsFrame *frame);
    const VsFrame *(*addFrameRef)(const VsFrame *frame);
    VsUnused slot_18;
    const VsMap *(*getFramePropertiesRO)(const VsFrame *frame);
    VsMap *(*getFramePropertiesRW)(VsFrame *frame);
    ptrdiff_t (*getStride)(const VsFrame *frame, int plane);
    const uint8_t *(*getReadPtr)(const VsFrame *frame, int plane);
    uint8_t *(*getWritePtr)(VsFrame *frame, int plane);
    const VsFormat *(*getVideoFrameFormat)(const VsFrame *frame);
    VsUnused slot_25[2];
    int (*getFrameWidth)(const VsFrame *frame, int plane);
    int (*getFrameHeight)(const VsFrame *frame, int plane);
    VsUnused slot_29;
    int (*getVideoFormatName)(const VsFormat *format, char name[32]);
    VsUnused slot_31[5];
    const VsFrame *(*getFrame)(int number, VsNode *node, char *message, int room);
    VsUnused slot_37;
    const VsFrame *(*getFrameFilter)(int number, VsNode *node, VsFrameContext *context);
    void (*requestFrameFilter)(int number, VsNode *node, VsFrameContext *context);
    void (*releaseFrameEarly)(VsNode *node, int number, VsFrameContext *context);
    VsUnused slot_41;
    void (*setFilterError)(const char *message, VsFrameContext *context);
    VsUnused slot_43[8];
    void (*mapSetError)(VsMap *map, const char *message);
    VsUnused slot_52;
    int (*mapNumKeys)(const VsMap *map);
    const char *(*mapGetKey)(const VsMap *map, int index);
    int (*mapDeleteKey)(VsMap *map, const char *key);
    int (*mapNumElements)(const VsMap *map, const char *key);
    int (*mapGetType)(const VsMap *map, const char *key);
    VsUnused slot_58;
    int64_t (*mapGetInt)(const VsMap *map, const char *key, int index, int *failed);
    VsUnused slot_60[2];
    int (*mapSetInt)(VsMap *map, const char *key, int64_t number, int mode);
    VsUnused slot_63;
    double (*mapGetFloat)(const VsMap *map, const char *key, int index, int *failed);
    VsUnused slot_65[2];
    int (*mapSetFloat)(VsMap *map, const char *key, double number, int mode);
    VsUnused slot_68;
    const char *(*mapGetData)(const VsMap *map, const char *key, int index, int *failed);
    int (*mapGetDataSize)(const VsMap *map, const char *key, int index, int *failed);
    VsUnused slot_71;
    int (*mapSetData)(VsMap *map, const char *key, const char *data, int size, int type, int mode);
    VsNode *(*mapGetNode)(const VsMap *map, const char *key, int index, int *failed);
    VsUnused slot_74[27];
    void (*getCoreInfo)(VsCore *core, VsCoreInfo *info);
    VsUnused slot_102;
    void (*logMessage)(int type, const char *message, VsCore *core);
};

_Static_assert(offsetof(VsApi, logMessage) == 103 * sizeof(VsUnused), "the gaps have their sizes");

__attribute__((visibility("default"))) void VapourSynthPluginInit2(VsPlugin *plugin, const VsPluginApi *api);

#endif
