// Support for CUDA kernels that load a picture's YUV in place of its planes, or store it. Generated code has
// this text after words.h and yuv_pixel.h, and names its two tasks `input` and `output`. It is also C, for
// the test device.
#ifndef VPI_LANG_PRELUDE_CUDA_SAMPLES_H
#define VPI_LANG_PRELUDE_CUDA_SAMPLES_H

// So that the compiler knows the layout, and keeps only its arithmetic.
VP_INLINE YuvTask vp_laid_out(YuvTask task, int shift_x, int shift_y, int fields, int sample_type, int deep,
                              int origin_deep) {
    task.shift_x = shift_x, task.shift_y = shift_y, task.fields = fields;
    task.sample_type = sample_type, task.deep = deep, task.origin_deep = origin_deep;
    task.native[3] = 0;
    return task;
}

// A *colour* is a quad of R, G and B: bytes, the bits of floats, or words of four pixels' bytes.
#define vp_colour(r, g, b) make_uint4(r, g, b, 0)
#define vp_level_colour(r, g, b) vp_colour(vp_bits(r), vp_bits(g), vp_bits(b))
#define vp_channel(colour, k) vp_quad_word(colour, k)
#define vp_level_channel(colour, k) vp_from_bits(vp_quad_word(colour, k))
#define vp_unpack_pixel(x, y) vp_pixel_of(&input, x, y)
#define vp_unpack_words(x, y) vp_words_of(&input, vp_samples_at(&input, 0, x, y))
#define vp_pack_block(x, y, a, b, c, d) vp_put_block(&output, x, y, a, b, c, d)
#define vp_pack_words(x, y, upper, lower) vp_put_words(&output, x, y, upper, lower)

VP_INLINE uint4 vp_pixel_of(const YuvTask *task, int x, int y) {
    const YuvFloats c = yuv_colour(task, x, y, 0);
    if (task->deep) return vp_level_colour(c.r, c.g, c.b);
    if (task->sample_type) return vp_colour(yuv_round(c.r), yuv_round(c.g), yuv_round(c.b));
    return vp_colour((int)c.r, (int)c.g, (int)c.b);
}

VP_INLINE YuvFloats vp_cells_of(const YuvTask *task, uint4 colour) {
    YuvFloats cells;
    cells.r = task->deep ? vp_from_bits(colour.x) : (float)(int)colour.x;
    cells.g = task->deep ? vp_from_bits(colour.y) : (float)(int)colour.y;
    cells.b = task->deep ? vp_from_bits(colour.z) : (float)(int)colour.z;
    return cells;
}

VP_INLINE void vp_put_block(const YuvTask *task, int x, int y, uint4 a, uint4 b, uint4 c, uint4 d) {
    const YuvFloats cells[4] = {vp_cells_of(task, a), vp_cells_of(task, b), vp_cells_of(task, c),
                                vp_cells_of(task, d)};
    yuv_pack_block(task, x, y, cells);
}

// The rest is for bytes on both sides, in rows that start on whole words.

// The Y, Cb and Cr of four pixels. Past the row's end they are those of its last word.
VP_INLINE uint4 vp_samples_at(const YuvTask *task, int of_origin, int x, int y) {
    const int last = (task->width - 1) & ~3, column = x < last ? x : last;
    unsigned words[3];
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const int halved = k && task->shift_x, row = k ? yuv_chroma_y(task, y) : y;
        const unsigned char *at =
            vp_byte_at(of_origin ? task->origin[k] : task->native[k], column >> halved, row,
                       of_origin ? task->origin_stride[k] : task->native_stride[k]);
        words[k] = halved ? VP_READ(unsigned short, at) : VP_READ(unsigned, at);
    }
    return make_uint4(words[0], words[1], words[2], 0);
}

VP_INLINE uint4 vp_words_of(const YuvTask *task, uint4 samples) {
    uint4 colour = vp_colour(0, 0, 0);
#pragma unroll
    for (int k = 0; k < 4; k++) {
        const YuvBytes tint = yuv_fixed_tint(&task->fixed, vp_byte_of(samples.y, k >> task->shift_x),
                                             vp_byte_of(samples.z, k >> task->shift_x));
        const int grey = yuv_fixed_grey(&task->fixed, vp_byte_of(samples.x, k) << 8);
        colour.x |= (unsigned)yuv_fixed_channel(grey, tint.r) << 8 * k;
        colour.y |= (unsigned)yuv_fixed_channel(grey, tint.g) << 8 * k;
        colour.z |= (unsigned)yuv_fixed_channel(grey, tint.b) << 8 * k;
    }
    return colour;
}

VP_INLINE unsigned vp_luma_word(const YuvTask *task, uint4 colour) {
    unsigned word = 0;
#pragma unroll
    for (int k = 0; k < 4; k++)
        word |= (unsigned)yuv_fixed_luma(&task->fixed, vp_byte_of(colour.x, k) << 8,
                                         vp_byte_of(colour.y, k) << 8, vp_byte_of(colour.z, k) << 8)
                << 8 * k;
    return word;
}

// Of one channel, over the pixels under a chroma sample, as yuv_pack_block counts them.
VP_INLINE int vp_block_sum(const YuvTask *task, unsigned upper, unsigned lower, int sample) {
    const int left = sample << task->shift_x, right = left + task->shift_x;
    return vp_byte_of(upper, left) + vp_byte_of(upper, right) + vp_byte_of(lower, left) +
           vp_byte_of(lower, right);
}

VP_INLINE unsigned vp_changed_bits(uint4 a, uint4 b) {
    return (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z);
}

// `lower` is the row that shares chroma with `upper`, or the same row.
VP_INLINE void vp_put_words(const YuvTask *task, int x, int y, uint4 upper, uint4 lower) {
    if (x >= task->width || y >= task->height) return;
    const YuvFixed *fixed = &task->fixed;
    uint4 above = vp_colour(0, 0, 0), below = above;
    unsigned changed = ~0U, kept_luma = 0, kept_chroma = 0, cb = 0, cr = 0;
    if (task->origin[0]) {
        above = vp_samples_at(task, 1, x, y), below = vp_samples_at(task, 1, x, y + task->shift_y);
        below.y = above.y, below.z = above.z;
        changed = vp_changed_bits(vp_words_of(task, above), upper) |
                  vp_changed_bits(vp_words_of(task, below), lower);
    }
#pragma unroll
    for (int k = 0; k < 4 >> task->shift_x; k++) {
        const unsigned pixels = task->shift_x ? 0xFFFFU << 16 * k : 0xFFU << 8 * k;
        const int r = vp_block_sum(task, upper.x, lower.x, k), g = vp_block_sum(task, upper.y, lower.y, k),
                  b = vp_block_sum(task, upper.z, lower.z, k);
        cb |= (unsigned)yuv_fixed_chroma(fixed->cb_red, fixed->cb_blue, r, g, b) << 8 * k;
        cr |= (unsigned)yuv_fixed_chroma(fixed->cr_red, fixed->cr_blue, r, g, b) << 8 * k;
        if (!(changed & pixels)) kept_luma |= pixels, kept_chroma |= 0xFFU << 8 * k;
    }
    *(unsigned *)(yuv_row(task, 0, y) + x) = (above.x & kept_luma) | (vp_luma_word(task, upper) & ~kept_luma);
    if (task->shift_y)
        *(unsigned *)(yuv_row(task, 0, y + 1) + x) =
            (below.x & kept_luma) | (vp_luma_word(task, lower) & ~kept_luma);
    const unsigned chroma[2] = {(above.y & kept_chroma) | (cb & ~kept_chroma),
                                (above.z & kept_chroma) | (cr & ~kept_chroma)};
#pragma unroll
    for (int k = 0; k < 2; k++) {
        unsigned char *at = yuv_row(task, 1 + k, y >> task->shift_y) + (x >> task->shift_x);
        if (task->shift_x)
            *(unsigned short *)at = (unsigned short)chroma[k];
        else
            *(unsigned *)at = chroma[k];
    }
}

#endif
