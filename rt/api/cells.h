// One cell's way between the caller's memory and a plane. This text is compiled for the CPU and, as it
// stands, for the GPU, so both give the same bytes. It therefore has no #include.
#ifndef VPI_RT_API_CELLS_H
#define VPI_RT_API_CELLS_H

// As vplang_cell, and as CellType. The extra ones are levels: of a float image, and those that stand for YUV
// codes.
enum {
    THEIR_UINT8,
    THEIR_UINT16,
    THEIR_UINT32,
    THEIR_UINT64,
    THEIR_INT8,
    THEIR_INT16,
    THEIR_INT32,
    THEIR_INT64,
    THEIR_FLOAT32,
    THEIR_FLOAT64,
    THEIR_LEVEL
};
enum { OUR_BYTE, OUR_LEVEL, OUR_INT, OUR_FLOAT, OUR_DOUBLE, OUR_LONG, OUR_UNCLAMPED, OUR_CODE };

// One channel of a view. Going out, it takes the luma of three planes, or one plane, or with none is opaque.
typedef struct {
    char *data;
    long long stride[4], size[4];
    void *plane[3];
    long long row; // of a plane, in cells
    int their, our, planes;
    float scale, most; // of codes: how many make one level, and the greatest
    int *misfit; // is set when an integer or a code does not fit, or a level that is kept lies outside 0 to
                 // 255
} CellTask;

// A row numbers all dimensions but the first.
static inline char *cells_row(const CellTask *task, long long row) {
    long long slice = row / task->size[1];
    return task->data + row % task->size[1] * task->stride[1] + slice % task->size[2] * task->stride[2] +
           slice / task->size[2] * task->stride[3];
}

static inline long long cells_integer(const char *from, int their) {
    switch (their) {
    case THEIR_UINT8: return *(const unsigned char *)from;
    case THEIR_UINT16: return *(const unsigned short *)from;
    case THEIR_UINT32: return *(const unsigned *)from;
    case THEIR_UINT64: return *(const long long *)from < 0 ? 1LL << 62 : *(const long long *)from;
    case THEIR_INT8: return *(const signed char *)from;
    case THEIR_INT16: return *(const short *)from;
    case THEIR_INT32: return *(const int *)from;
    default: return *(const long long *)from;
    }
}

// NaN is 0.
static inline float cells_level(float value) {
    float low = value > 0.0f ? value : 0.0f;
    return low < 255.0f ? low : 255.0f;
}

// Returns whether it did not fit.
static inline int cells_take(const char *from, int their, void *plane, long long at, int our) {
    if (our == OUR_LONG) {
        ((long long *)plane)[at] = cells_integer(from, their);
        return their == THEIR_UINT64 && *(const long long *)from < 0;
    }
    if (our == OUR_UNCLAMPED) {
        // With no negative zero, a level that is in range has the bits that clamping would give it.
        float level = ((float *)plane)[at] = *(const float *)from * 255.0f + 0.0f;
        return level != cells_level(level);
    }
    if (our == OUR_INT) {
        long long whole = cells_integer(from, their);
        ((int *)plane)[at] = (int)whole;
        return whole != (int)whole;
    }
    if (our == OUR_BYTE)
        ((unsigned char *)plane)[at] = *(const unsigned char *)from;
    else if (our == OUR_FLOAT)
        ((float *)plane)[at] = their == THEIR_FLOAT64 ? (float)*(const double *)from : *(const float *)from;
    else if (our == OUR_DOUBLE)
        ((long long *)plane)[at] = *(const long long *)from;
    else if (their == THEIR_LEVEL)
        ((float *)plane)[at] = cells_level(*(const float *)from);
    else if (their == THEIR_UINT16)
        ((float *)plane)[at] = (float)*(const unsigned short *)from / 257.0f;
    else
        ((float *)plane)[at] = cells_level(*(const float *)from * 255.0f);
    return 0;
}

static inline float cells_channel(const void *plane, long long at, int our) {
    return our == OUR_BYTE ? (float)((const unsigned char *)plane)[at] : ((const float *)plane)[at];
}

static inline void cells_give(char *to, int their, void *const *plane, int planes, long long at, int our) {
    if (our == OUR_DOUBLE || our == OUR_LONG) {
        *(long long *)to = ((const long long *)plane[0])[at];
        return;
    }
    if (our == OUR_INT || our == OUR_FLOAT) {
        int bits = ((const int *)plane[0])[at];
        if (their == THEIR_UINT8)
            *(unsigned char *)to = (unsigned char)bits;
        else if (their == THEIR_UINT16 || their == THEIR_INT16)
            *(unsigned short *)to = (unsigned short)bits;
        else
            *(int *)to = bits;
        return;
    }
    if (planes == 1 && our == OUR_BYTE && their == THEIR_UINT8) {
        *(unsigned char *)to = ((const unsigned char *)plane[0])[at];
        return;
    }
    float level = planes ? cells_channel(plane[0], at, our) : 255.0f;
    if (planes == 3) {
        float green = cells_channel(plane[1], at, our), blue = cells_channel(plane[2], at, our);
        if (our == OUR_LEVEL)
            level = cells_level(level), green = cells_level(green), blue = cells_level(blue);
        // From differences, so that a grey stays exactly what it was.
        level = green + 0.299f * (level - green) + 0.114f * (blue - green);
        if (our != OUR_UNCLAMPED) level = cells_level(level);
    }
    if (their == THEIR_UINT8)
        *(unsigned char *)to = (unsigned char)(int)(cells_level(level) + 0.5f);
    else if (their == THEIR_UINT16)
        *(unsigned short *)to = (unsigned short)(int)(cells_level(level) * 257.0f + 0.5f);
    else
        *(float *)to = level / 255.0f;
}

static inline int cells_take_code(const char *from, float *level, float scale, float most) {
    float code = (float)*(const unsigned short *)from;
    *level = (code < most ? code : most) / scale;
    return code > most;
}

// NaN is 0.
static inline void cells_give_code(char *to, int their, float level, float scale, float most) {
    float code = level * scale + 0.5f, low = code > 0.0f ? code : 0.0f;
    int whole = (int)(low < most ? low : most);
    if (their == THEIR_UINT8)
        *(unsigned char *)to = (unsigned char)whole;
    else
        *(unsigned short *)to = (unsigned short)whole;
}

#ifdef VP_KERNEL
static inline void cells_convert(const CellTask *task, unsigned index, int giving) {
    unsigned width = (unsigned)task->size[0];
    long long row = index / width, x = index % width, at = row * task->row + x;
    if (row >= task->size[1] * task->size[2] * task->size[3]) return;
    char *cell =
        x * task->stride[0] +
        (task->size[2] * task->size[3] == 1 ? task->data + row * task->stride[1] : cells_row(task, row));
    int coded = task->our == OUR_CODE;
    if (giving && coded)
        cells_give_code(cell, task->their, ((const float *)task->plane[0])[at], task->scale, task->most);
    else if (giving)
        cells_give(cell, task->their, task->plane, task->planes, at, task->our);
    else if (coded ? cells_take_code(cell, (float *)task->plane[0] + at, task->scale, task->most)
                   : cells_take(cell, task->their, task->plane[0], at, task->our))
        *task->misfit = 1;
}

VP_KERNEL(vp_cells_take, CellTask) {
    cells_convert(&args, blockIdx.x * blockDim.x + threadIdx.x, 0);
}

VP_KERNEL(vp_cells_give, CellTask) {
    cells_convert(&args, blockIdx.x * blockDim.x + threadIdx.x, 1);
}
#endif

#endif
