#include "rt/text/fonts.h"

#include "lang/base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { KEPT_FONTS = 8 };

struct Font {
    char *name;
    FT_Face own;
    FcFontSet *others; // the likest first
    FT_Face *faces;    // of those, once they are needed
};

static FT_Library freetype;

// Pictures of letters come in fixed sizes, so only outlines will do.
static FT_Face open_face(const char *path, int index) {
    FT_Face face = NULL;
    if (libtext.FT_New_Face(freetype, path, index, &face)) return NULL;
    if (FT_IS_SCALABLE(face)) return face;
    libtext.FT_Done_Face(face);
    return NULL;
}

static FT_Face open_match(const FcPattern *match) {
    FcChar8 *path = NULL;
    int index = 0;
    libtext.FcPatternGetInteger(match, FC_INDEX, 0, &index);
    return libtext.FcPatternGetString(match, FC_FILE, 0, &path) ? NULL : open_face((const char *)path, index);
}

// The family and the style of an installed font that has this value, or NULL.
static FcPattern *find_installed(const char *property, const FcChar8 *value) {
    FcPattern *wanted = libtext.FcPatternCreate(), *found = NULL;
    FcObjectSet *listed = libtext.FcObjectSetBuild(FC_FAMILY, FC_STYLE, FC_WEIGHT, FC_SLANT, FC_WIDTH, NULL);
    FcFontSet *fonts = wanted && listed && libtext.FcPatternAddString(wanted, property, value)
                           ? libtext.FcFontList(NULL, wanted, listed)
                           : NULL;
    if (fonts && fonts->nfont) found = libtext.FcPatternDuplicate(fonts->fonts[0]);
    if (fonts) libtext.FcFontSetDestroy(fonts);
    if (listed) libtext.FcObjectSetDestroy(listed);
    if (wanted) libtext.FcPatternDestroy(wanted);
    return found;
}

static bool family_exists(const FcChar8 *family) {
    static const char *const generic[] = {"sans", "serif", "mono", "monospace"};
    for (int k = 0; k < COUNT_OF(generic); k++)
        if (strcasecmp((const char *)family, generic[k]) == 0) return true;
    FcPattern *installed = find_installed(FC_FAMILY, family);
    if (installed) libtext.FcPatternDestroy(installed);
    return installed;
}

// fontconfig has a substitute for any name, so a missing font must be told apart first.
static FcPattern *parse_name(const char *name) {
    FcPattern *pattern = libtext.FcNameParse((const FcChar8 *)name);
    FcChar8 *family = NULL;
    for (int k = 0; pattern && !libtext.FcPatternGetString(pattern, FC_FAMILY, k, &family); k++)
        if (family_exists(family)) return pattern;
    if (pattern) libtext.FcPatternDestroy(pattern);
    return find_installed(FC_FULLNAME, (const FcChar8 *)name);
}

static bool is_path(const char *name) {
    const char *dot = strrchr(name, '.');
    return strchr(name, '/') || (dot && (strcasecmp(dot, ".ttf") == 0 || strcasecmp(dot, ".otf") == 0 ||
                                         strcasecmp(dot, ".ttc") == 0));
}

static void font_close(Font *font) {
    for (int k = 0; font->faces && k < font->others->nfont; k++)
        if (font->faces[k]) libtext.FT_Done_Face(font->faces[k]);
    if (font->own) libtext.FT_Done_Face(font->own);
    if (font->others) libtext.FcFontSetDestroy(font->others);
    free(font->faces), free(font->name);
    *font = (Font){0};
}

static bool font_open(Font *font, const char *name, Error *error) {
    FcPattern *pattern = parse_name(is_path(name) ? "sans" : name);
    FcResult ignored;
    if (pattern) {
        libtext.FcPatternAddBool(pattern, FC_OUTLINE, FcTrue);
        libtext.FcConfigSubstitute(NULL, pattern, FcMatchPattern);
        libtext.FcDefaultSubstitute(pattern);
        font->others = libtext.FcFontSort(NULL, pattern, FcTrue, NULL, &ignored);
        libtext.FcPatternDestroy(pattern);
    }
    int count = font->others ? font->others->nfont : 0;
    font->own = is_path(name) ? open_face(name, 0) : count ? open_match(font->others->fonts[0]) : NULL;
    if (!font->own)
        return error_set(error,
                         is_path(name)
                             ? "the font '%s' cannot be read: it is missing, or no file of outlines"
                             : "there is no font '%s'; `fc-list : family` names those that are installed",
                         name);
    font->faces = count ? calloc((size_t)count, sizeof(FT_Face)) : NULL;
    return ((font->faces || !count) && (font->name = strdup(name))) || error_set(error, "out of memory");
}

Font *font_find(const char *name, Error *error) {
    static Font kept[KEPT_FONTS];
    static unsigned opened;
    for (int k = 0; k < KEPT_FONTS; k++)
        if (kept[k].name && strcmp(kept[k].name, name) == 0) return &kept[k];
    if (!libtext_load(error)) return NULL;
    if (!freetype && libtext.FT_Init_FreeType(&freetype))
        return error_set(error, "FreeType cannot start"), NULL;
    Font *font = &kept[opened++ % KEPT_FONTS];
    font_close(font);
    return font_open(font, name, error) ? font : NULL;
}

FT_Face font_face(const Font *font) {
    return font->own;
}

FT_Face font_face_for(Font *font, uint32_t character) {
    for (int k = 0;
         font->faces && k < font->others->nfont && !libtext.FT_Get_Char_Index(font->own, character); k++) {
        const FcPattern *other = font->others->fonts[k];
        FcCharSet *characters = NULL;
        FcBool outlined = FcFalse;
        if (libtext.FcPatternGetCharSet(other, FC_CHARSET, 0, &characters) ||
            libtext.FcPatternGetBool(other, FC_OUTLINE, 0, &outlined) || !outlined ||
            !libtext.FcCharSetHasChar(characters, character))
            continue;
        if (font->faces[k] || (font->faces[k] = open_match(other))) return font->faces[k];
    }
    return font->own;
}
