// The libraries behind smooth text. Their functions are called as `libtext.NAME`, after libtext_load.
#ifndef VPI_RT_TEXT_LIBRARIES_H
#define VPI_RT_TEXT_LIBRARIES_H

#include "rt/error.h"

#include <fontconfig/fontconfig.h>
#include <fribidi.h>
#include <hb-ft.h>

#include FT_OUTLINE_H

#define FONTCONFIG_FUNCTIONS(X) \
    X(FcCharSetHasChar)         \
    X(FcConfigSubstitute)       \
    X(FcDefaultSubstitute)      \
    X(FcFontList)               \
    X(FcFontSetDestroy)         \
    X(FcFontSort)               \
    X(FcNameParse)              \
    X(FcObjectSetBuild)         \
    X(FcObjectSetDestroy)       \
    X(FcPatternAddBool)         \
    X(FcPatternAddString)       \
    X(FcPatternCreate)          \
    X(FcPatternDestroy)         \
    X(FcPatternDuplicate)       \
    X(FcPatternGetBool)         \
    X(FcPatternGetCharSet)      \
    X(FcPatternGetInteger)      \
    X(FcPatternGetString)

#define FRIBIDI_FUNCTIONS(X)               \
    X(fribidi_get_bidi_types)              \
    X(fribidi_get_bracket_types)           \
    X(fribidi_get_par_embedding_levels_ex) \
    X(fribidi_reorder_line)

// With those of the FreeType that it links.
#define HARFBUZZ_FUNCTIONS(X)          \
    X(FT_Done_Face)                    \
    X(FT_Get_Char_Index)               \
    X(FT_Init_FreeType)                \
    X(FT_Load_Glyph)                   \
    X(FT_New_Face)                     \
    X(FT_Outline_Translate)            \
    X(FT_Render_Glyph)                 \
    X(FT_Set_Char_Size)                \
    X(hb_buffer_add_utf32)             \
    X(hb_buffer_allocation_successful) \
    X(hb_buffer_create)                \
    X(hb_buffer_destroy)               \
    X(hb_buffer_get_glyph_infos)       \
    X(hb_buffer_get_glyph_positions)   \
    X(hb_buffer_set_direction)         \
    X(hb_buffer_set_script)            \
    X(hb_font_destroy)                 \
    X(hb_ft_font_create_referenced)    \
    X(hb_shape)                        \
    X(hb_unicode_funcs_get_default)    \
    X(hb_unicode_script)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    FONTCONFIG_FUNCTIONS(DECLARE) FRIBIDI_FUNCTIONS(DECLARE) HARFBUZZ_FUNCTIONS(DECLARE)
#undef DECLARE
} Libtext;

extern Libtext libtext;

bool libtext_load(Error *error);

#endif
