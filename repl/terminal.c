#include "repl/terminal.h"

#include <chafa.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_CELL_WIDTH = 8, USUAL_CELL_HEIGHT = 16 };

static const char *const mode_names[] = {"auto", "kitty", "sixel", "iterm", "cells", "off"};

bool terminal_mode_named(const char *name, PictureMode *mode) {
    for (int k = 0; k < COUNT_OF(mode_names); k++)
        if (strcmp(name, mode_names[k]) == 0) return *mode = (PictureMode)k, true;
    return false;
}

const char *terminal_mode_name(PictureMode mode) {
    return mode_names[mode];
}

PictureMode terminal_default_mode(void) {
    const char *wanted = getenv("VPI_PICTURES"), *kind = getenv("TERM");
    PictureMode mode = PICTURES_AUTO;
    if (!isatty(STDOUT_FILENO)) return PICTURES_OFF;
    if (wanted && terminal_mode_named(wanted, &mode)) return mode;
    return kind && strcmp(kind, "dumb") == 0 ? PICTURES_OFF : PICTURES_AUTO;
}

static struct winsize window_size(void) {
    struct winsize window = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0 || !window.ws_col || !window.ws_row)
        window = (struct winsize){.ws_row = 24, .ws_col = 80};
    return window;
}

TerminalSize terminal_size(void) {
    struct winsize window = window_size();
    return (TerminalSize){window.ws_col, window.ws_row};
}

static ChafaTermInfo *detect(void) {
    return chafa_term_db_detect(chafa_term_db_get_default(), environ);
}

static PictureMode resolve_mode(PictureMode mode, const ChafaTermInfo *info) {
    if (mode != PICTURES_AUTO) return mode;
    return chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_KITTY_IMMEDIATE_IMAGE_V1) ? PICTURES_KITTY
           : chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_ITERM2_IMAGE)           ? PICTURES_ITERM
           : chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_BEGIN_SIXELS)                 ? PICTURES_SIXEL
                                                                                         : PICTURES_CELLS;
}

static ChafaCanvasConfig *configure(ChafaTermInfo *info, PictureMode mode) {
    const char *depth = getenv("COLORTERM");
    bool direct = mode != PICTURES_CELLS ||
                  chafa_term_info_have_seq(info, CHAFA_TERM_SEQ_SET_COLOR_FGBG_DIRECT) ||
                  (depth && (strcmp(depth, "truecolor") == 0 || strcmp(depth, "24bit") == 0));
    // Detection goes by a list of names, so what the user asks for may be missing from it.
    ChafaTermInfo *everything = chafa_term_db_get_fallback_info(chafa_term_db_get_default());
    chafa_term_info_supplement(info, everything);
    chafa_term_info_unref(everything);
    ChafaCanvasConfig *config = chafa_canvas_config_new();
    chafa_canvas_config_set_canvas_mode(config,
                                        direct ? CHAFA_CANVAS_MODE_TRUECOLOR : CHAFA_CANVAS_MODE_INDEXED_240);
    chafa_canvas_config_set_pixel_mode(config, mode == PICTURES_KITTY   ? CHAFA_PIXEL_MODE_KITTY
                                               : mode == PICTURES_SIXEL ? CHAFA_PIXEL_MODE_SIXELS
                                               : mode == PICTURES_ITERM ? CHAFA_PIXEL_MODE_ITERM2
                                                                        : CHAFA_PIXEL_MODE_SYMBOLS);
    // Half blocks are in nearly every font, and are quick enough for video.
    ChafaSymbolMap *symbols = chafa_symbol_map_new();
    chafa_symbol_map_add_by_tags(symbols, CHAFA_SYMBOL_TAG_HALF | CHAFA_SYMBOL_TAG_SPACE);
    chafa_canvas_config_set_symbol_map(config, symbols);
    chafa_symbol_map_unref(symbols);
    chafa_canvas_config_set_preprocessing_enabled(config, FALSE);
    chafa_canvas_config_set_optimizations(config, CHAFA_OPTIMIZATION_REUSE_ATTRIBUTES);
    return config;
}

TerminalSize terminal_picture(const Bitmap *bitmap, PictureMode mode, TerminalSize room, Text *out) {
    struct winsize window = window_size();
    int across = window.ws_xpixel / window.ws_col, down = window.ws_ypixel / window.ws_row;
    if (!across || !down) across = USUAL_CELL_WIDTH, down = USUAL_CELL_HEIGHT;
    chafa_set_n_threads(1);
    chafa_calc_canvas_geometry(bitmap->width, bitmap->height, &room.columns, &room.rows,
                               (float)across / (float)down, TRUE, FALSE);
    // Enlarged here, so that a small picture shows its pixels instead of a blur. libchafa also shears a
    // picture whose rows are not a whole number of 32-bit words.
    bool small = 2 * bitmap->width <= room.columns * across;
    int width = ((small ? room.columns * across : bitmap->width) + 3) / 4 * 4;
    Bitmap large = {0};
    if (width != bitmap->width && bitmap_reserve(&large, width, small ? room.rows * down : bitmap->height))
        bitmap_paste(&large, bitmap, 0, large.width, large.height, large.width), bitmap = &large;
    ChafaTermInfo *info = detect();
    ChafaCanvasConfig *config = configure(info, resolve_mode(mode, info));
    chafa_canvas_config_set_geometry(config, room.columns, room.rows);
    chafa_canvas_config_set_cell_geometry(config, across, down);
    ChafaCanvas *canvas = chafa_canvas_new(config);
    chafa_canvas_draw_all_pixels(canvas, CHAFA_PIXEL_RGB8, bitmap->rgb, bitmap->width, bitmap->height,
                                 3 * bitmap->width);
    GString *drawing = chafa_canvas_print(canvas, info);
    text_append(out, drawing->str, drawing->len);
    g_string_free(drawing, TRUE);
    chafa_canvas_unref(canvas);
    chafa_canvas_config_unref(config);
    chafa_term_info_unref(info);
    bitmap_free(&large);
    return room;
}

void terminal_forget_pictures(PictureMode mode, Text *out) {
    ChafaTermInfo *info = detect();
    if (resolve_mode(mode, info) == PICTURES_KITTY) text_add(out, "\033_Ga=d,d=A\033\\");
    chafa_term_info_unref(info);
}
