// Each line is cut into runs of one direction, script and face. FriBidi orders the runs, HarfBuzz shapes
// each, and FreeType draws the glyphs. Nothing is hinted, so the shapes are the same at every size.
#include "rt/text/layout.h"

#include "lang/base/encoding.h"
#include "lang/base/integer.h"
#include "lang/base/text.h"
#include "rt/text/fonts.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT = 64, MOST_CHARACTERS = 1 << 16 }; // positions count 64ths of a pixel

typedef struct {
    FT_Face face;
    uint32_t index;
    int64_t x, y; // from the top left of the first line, downwards
} Glyph;

// The arrays have an entry for each character of a line.
typedef struct {
    Font *font;
    FT_F26Dot6 size;
    Text glyphs;
    int64_t x, baseline, width;
    int count;
    FriBidiChar characters[MOST_CHARACTERS];
    FriBidiCharType types[MOST_CHARACTERS];
    FriBidiBracketType brackets[MOST_CHARACTERS];
    FriBidiLevel levels[MOST_CHARACTERS];
    FriBidiStrIndex order[MOST_CHARACTERS]; // from left to right
    hb_script_t scripts[MOST_CHARACTERS];
    FT_Face faces[MOST_CHARACTERS];
} TextLayout;

// Fonts are shared, and FreeType's faces are for one thread at a time.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_fonts(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_fonts(void) {
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(lock_fonts, unlock_fonts, unlock_fonts);
}

// Spaces, digits and marks belong to the script before them, and marks to its face.
static void itemise(TextLayout *layout) {
    for (int k = 0; k < layout->count; k++) {
        uint32_t character = layout->characters[k];
        hb_script_t script = libtext.hb_unicode_script(libtext.hb_unicode_funcs_get_default(), character);
        bool mark = k && script == HB_SCRIPT_INHERITED;
        layout->scripts[k] = mark || (k && script == HB_SCRIPT_COMMON) ? layout->scripts[k - 1] : script;
        layout->faces[k] = mark && libtext.FT_Get_Char_Index(layout->faces[k - 1], character)
                               ? layout->faces[k - 1]
                               : font_face_for(layout->font, character);
        layout->order[k] = k;
    }
    // Those that start a line go with what follows, or they would not be kerned with it.
    for (int k = layout->count - 2; k >= 0; k--)
        if (layout->scripts[k] == HB_SCRIPT_COMMON) layout->scripts[k] = layout->scripts[k + 1];
}

static bool shape_run(TextLayout *layout, int first, int count) {
    FT_Face face = layout->faces[first];
    if (libtext.FT_Set_Char_Size(face, 0, layout->size, 72, 72)) return false;
    hb_font_t *font = libtext.hb_ft_font_create_referenced(face);
    hb_buffer_t *buffer = libtext.hb_buffer_create();
    libtext.hb_buffer_add_utf32(buffer, layout->characters, layout->count, (unsigned)first, count);
    libtext.hb_buffer_set_direction(buffer, layout->levels[first] & 1 ? HB_DIRECTION_RTL : HB_DIRECTION_LTR);
    libtext.hb_buffer_set_script(buffer, layout->scripts[first]);
    libtext.hb_shape(font, buffer, NULL, 0);
    unsigned glyphs = 0;
    const hb_glyph_info_t *info = libtext.hb_buffer_get_glyph_infos(buffer, &glyphs);
    const hb_glyph_position_t *at = libtext.hb_buffer_get_glyph_positions(buffer, &glyphs);
    for (unsigned k = 0; k < glyphs; layout->x += at[k++].x_advance) {
        Glyph glyph = {face, info[k].codepoint, layout->x + at[k].x_offset,
                       layout->baseline - at[k].y_offset};
        text_append(&layout->glyphs, (const char *)&glyph, sizeof glyph);
    }
    bool shaped = libtext.hb_buffer_allocation_successful(buffer) && !layout->glyphs.failed;
    libtext.hb_buffer_destroy(buffer), libtext.hb_font_destroy(font);
    return shaped;
}

static bool same_run(const TextLayout *layout, int a, int b) {
    return abs(a - b) == 1 && layout->levels[a] == layout->levels[b] &&
           layout->scripts[a] == layout->scripts[b] && layout->faces[a] == layout->faces[b];
}

static bool shape_line(TextLayout *layout) {
    FriBidiParType direction = FRIBIDI_PAR_ON;
    int count = layout->count, *order = layout->order;
    itemise(layout);
    libtext.fribidi_get_bidi_types(layout->characters, count, layout->types);
    libtext.fribidi_get_bracket_types(layout->characters, count, layout->types, layout->brackets);
    if (!libtext.fribidi_get_par_embedding_levels_ex(layout->types, layout->brackets, count, &direction,
                                                     layout->levels) ||
        !libtext.fribidi_reorder_line(0, layout->types, count, 0, direction, layout->levels, NULL, order))
        return false;
    layout->x = 0;
    for (int start = 0, end = 1; start < count; start = end++) {
        while (end < count && same_run(layout, order[end - 1], order[end])) end++;
        if (!shape_run(layout, (int)lesser(order[start], order[end - 1]), end - start)) return false;
    }
    layout->width = greater(layout->width, layout->x);
    return true;
}

// Returns the height, or -1 after a failure.
static int64_t shape_text(TextLayout *layout, const char *text) {
    FT_Face face = font_face(layout->font);
    double pixels = (double)layout->size / UNIT / face->units_per_EM;
    int64_t pitch = UNIT * lround(face->height * pixels), top = 0;
    for (const char *at = text, *end = at + strlen(at); at <= end; at++, top += pitch) {
        for (layout->count = 0; at < end && *at != '\n';) {
            uint32_t character = 0, size = utf8_read(at, (size_t)(end - at), &character);
            if (!size) character = 0xFFFD, size = 1;
            at += size;
            if (character != '\r') layout->characters[layout->count++] = character == '\t' ? ' ' : character;
        }
        layout->baseline = top + UNIT * lround(face->ascender * pixels);
        if (!shape_line(layout)) return -1;
    }
    return top;
}

typedef struct {
    uint8_t *cells;
    int64_t width, height, stride;
} Mask;

// A glyph that FreeType cannot draw is left out.
static void draw_glyph(const Mask *mask, Glyph glyph, int margin) {
    FT_GlyphSlot slot = glyph.face->glyph;
    if (libtext.FT_Load_Glyph(glyph.face, glyph.index, FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP) ||
        slot->format != FT_GLYPH_FORMAT_OUTLINE)
        return;
    libtext.FT_Outline_Translate(&slot->outline, glyph.x % UNIT, -(glyph.y % UNIT));
    if (libtext.FT_Render_Glyph(slot, FT_RENDER_MODE_NORMAL)) return;
    const FT_Bitmap *bitmap = &slot->bitmap;
    int64_t left = margin + glyph.x / UNIT + slot->bitmap_left,
            top = margin + glyph.y / UNIT - slot->bitmap_top;
    for (int64_t y = greater(top, 0); y < lesser(top + bitmap->rows, mask->height); y++)
        for (int64_t x = greater(left, 0); x < lesser(left + bitmap->width, mask->width); x++) {
            uint8_t *cell = &mask->cells[y * mask->stride + x];
            *cell = (uint8_t)lesser(*cell + bitmap->buffer[(y - top) * bitmap->pitch + x - left], UINT8_MAX);
        }
}

static bool draw(TextLayout *layout, const TextRequest *request, Error *error) {
    if (!(layout->font = font_find(request->font, error))) return false;
    int64_t height = shape_text(layout, request->text), margins = 2 * (int64_t)request->margin;
    if (height < 0) return error_set(error, "the text cannot be shaped in the font '%s'", request->font);
    Mask mask = {.width = layout->width / UNIT + 1 + margins, .height = height / UNIT + margins};
    mask.cells = request->canvas(request->context, mask.width, mask.height, &mask.stride, error);
    for (size_t at = 0; mask.cells && at < layout->glyphs.length; at += sizeof(Glyph)) {
        Glyph glyph;
        memcpy(&glyph, layout->glyphs.chars + at, sizeof glyph);
        draw_glyph(&mask, glyph, request->margin);
    }
    return mask.cells;
}

bool layout_draw(const TextRequest *request, Error *error) {
    static TextLayout layout;
    if (strlen(request->text) > MOST_CHARACTERS) return error_set(error, "this is too much text to draw");
    lock_fonts();
    layout.size = lroundf(request->size * UNIT), layout.width = 0;
    bool drawn = draw(&layout, request, error);
    text_free(&layout.glyphs);
    unlock_fonts();
    return drawn;
}
