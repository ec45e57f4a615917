// Values as the user sees them.
#include "repl/session/session.h"

#include "lang/ir/format.h"
#include "rt/api/host.h"
#include "rt/media/arrays/table_rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LISTED_COLUMNS = 16, LISTED_ROWS = 12, BINS = 64, BAR_ROWS = 4, LEAST_ROWS = 8 };

// A float is exact as a double, but a 64-bit integer is not.
static void say_cell(Session *session, const Buffer *buffer, int64_t x, int64_t row) {
    double value = buffer_cell(buffer, x, row);
    if (buffer->shape.cell == CELL_LONG)
        session_say(session, "%" PRId64,
                    ((const int64_t *)buffer->host.bytes)[row * buffer->shape.stride[0] + x]);
    else if (buffer->shape.cell == CELL_DOUBLE)
        text_add_double(&session->reply, value);
    else if (cell_value_type(buffer->shape.cell) == TYPE_INT)
        session_say(session, "%lld", (long long)value);
    else
        text_add_float(&session->reply, (float)value);
}

static bool is_below(const Buffer *buffer, int64_t first, int64_t second) {
    const int64_t *longs = (const int64_t *)buffer->host.bytes;
    return buffer->shape.cell == CELL_LONG ? longs[first] < longs[second]
                                           : buffer_cell(buffer, first, 0) < buffer_cell(buffer, second, 0);
}

// Of the finite cells, or 0.
static void say_extreme(Session *session, const Buffer *buffer, bool greatest) {
    const Shape *shape = &buffer->shape;
    int64_t best = -1;
    for (int64_t row = 0; row < shape->rows && !shape_is_empty(shape); row++)
        for (int64_t x = 0, at = row * shape->stride[0]; x < shape->size[0]; x++, at++)
            if (isfinite(buffer_cell(buffer, x, row)) &&
                (best < 0 || is_below(buffer, greatest ? best : at, greatest ? at : best)))
                best = at;
    if (best < 0)
        session_say(session, "0");
    else
        say_cell(session, buffer, best, 0);
}

static void say_scalar(Session *session, const vplang_value *value) {
    const Port *port = value_port(value);
    format_parts(&session->reply, port, port->part);
}

static void say_array(Session *session, const vplang_value *value) {
    const Buffer *array = value_frame(value)->plane[0];
    const Port *port = value_port(value);
    int rank = port->rank ? port->rank : array->shape.rank;
    session_say(session, "array");
    for (int d = 0; d < rank; d++) session_say(session, "%s%" PRId64, d ? "x" : " ", array->shape.size[d]);
    if (port->coloured) session_say(session, " (colours along x)");
    if (port->rows && !port->coloured) session_say(session, " (vec%d along x)", port->rows);
    session_say(session, ", %s from ",
                port->wide    ? (port->real ? "doubles" : "int64")
                : port->real  ? "floats"
                : port->dtype ? dtype_name(port->dtype)
                              : "integers");
    say_extreme(session, array, false);
    session_say(session, " to ");
    say_extreme(session, array, true);
}

static void say_count(Session *session, int64_t count, const char *noun) {
    session_say(session, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void say_yuv(Session *session, const vplang_type *type) {
    bool narrow = type->chroma[0] < type->size[0], low = type->chroma[1] < type->size[1];
    session_say(session, ", YUV 4:%d:%d, %d bits%s", narrow ? 2 : 4,
                low      ? 0
                : narrow ? 2
                         : 4,
                type->tags.depth, type->tags.full_range ? ", full range" : "");
}

static void say_value(Session *session, const vplang_value *value, bool moving) {
    const vplang_type *type = vplang_type_of(value);
    if (type->kind == VPLANG_IMAGE) {
        session_say(session, "%s %" PRId64 "x%" PRId64, moving ? "video" : "image", type->size[0],
                    type->size[1]);
        if (type->yuv) say_yuv(session, type);
        session_say(session, "%s%s",
                    type->unclamped            ? ", of floats"
                    : type->real && !type->yuv ? ", deep"
                                               : "",
                    type->alpha ? ", with alpha" : "");
    } else if (type->kind == VPLANG_ARRAY) {
        say_array(session, value);
    } else if (type->kind == VPLANG_LIST) {
        PortKind holds = value_port(value)->holds;
        session_say(session, "list of ");
        say_count(session, type->size[0],
                  holds == PORT_IMAGE   ? "image"
                  : holds == PORT_ARRAY ? "array"
                                        : "element");
    } else if (type->kind == VPLANG_TABLE) {
        session_say(session, "table of ");
        say_count(session, type->size[0], "row");
    } else if (type->kind == VPLANG_VECTOR) {
        session_say(session, "%s%" PRId64 " ", type->rank > 1 ? "mat" : "vec", type->size[0]);
        say_scalar(session, value);
    } else {
        session_say(session, "%s ",
                    type->kind == VPLANG_COLOUR    ? "colour"
                    : type->kind == VPLANG_STRING  ? "string"
                    : type->cell == VPLANG_FLOAT64 ? "double"
                    : type->real                   ? "float"
                                                   : "integer");
        say_scalar(session, value);
    }
}

void show_summary(Session *session, const Variable *variable) {
    session_say(session, "%s: ", variable->name);
    say_value(session, variable->value, variable->moving);
    if (variable->moving) session_say(session, ", at frame %" PRId64, session->undo.state->position.index);
    session_say(session, "\n");
}

static void say_unlisted(Session *session, int64_t count) {
    if (count > LISTED_ROWS) session_say(session, "and %" PRId64 " more\n", count - LISTED_ROWS);
}

static bool list_elements(Session *session, const vplang_value *list) {
    int64_t count = vplang_type_of(list)->size[0];
    for (int k = 0; k < count && k < LISTED_ROWS; k++) {
        vplang_value *element = vplang_element(list, k, NULL);
        if (!element) return session_fail(session, "out of memory");
        session_say(session, "[%d] ", k);
        say_value(session, element, false);
        session_say(session, "\n");
        vplang_value_release(element);
    }
    say_unlisted(session, count);
    return true;
}

// As its .csv file starts.
static bool list_rows(Session *session, const vplang_value *table) {
    const char *rows = vplang_get_string(table), *end = rows;
    for (int k = 0; k < LISTED_ROWS && *end; k++) end = strchr(end, '\n') + 1;
    const char *listed = arena_copy(&session->scratch, rows, (size_t)(end - rows));
    Text heading = {0};
    table_find_columns(&heading, rows);
    if (heading.length) session_say(session, "%s\n", text_string(&heading));
    table_as_csv(&session->reply, text_string(&heading), listed);
    say_unlisted(session, vplang_type_of(table)->size[0]);
    bool failed = heading.failed;
    text_free(&heading);
    return !failed || session_fail(session, "out of memory");
}

static void list_cells(Session *session, const Buffer *array) {
    const Shape *shape = &array->shape;
    for (int64_t row = 0; shape->size[0] <= LISTED_COLUMNS && shape->rows <= LISTED_ROWS && row < shape->rows;
         row++)
        for (int64_t x = 0; x < shape->size[0]; x++) {
            say_cell(session, array, x, row);
            session_say(session, x + 1 < shape->size[0] ? " " : "\n");
        }
}

static bool bitmap_from_value(Bitmap *bitmap, const vplang_value *value) {
    Frame frame = {0};
    Error ignored;
    bool made = value_as_rgb(value, &frame, &ignored) && bitmap_from_frame(bitmap, &frame);
    frame_release(&frame);
    return made;
}

// Half the height, so that what led to a picture stays in view; less for a small array.
static bool draw(Session *session, const vplang_value *picture, const vplang_value *other) {
    Bitmap first = {0}, second = {0}, both = {0};
    bool made =
        bitmap_from_value(&first, picture) &&
        (!other || (bitmap_from_value(&second, other) && bitmap_side_by_side(&both, &first, &second)));
    TerminalSize room = terminal_size();
    room.rows = room.rows > 2 * LEAST_ROWS ? room.rows / 2 : LEAST_ROWS;
    if (!other && first.height < room.rows) room.rows = first.height < 2 ? 2 : first.height;
    if (room.columns > 1) room.columns--;
    if (made) terminal_picture(other ? &both : &first, session->pictures, room, &session->reply);
    session_say(session, "\n");
    bitmap_free(&first), bitmap_free(&second), bitmap_free(&both);
    return made || session_fail(session, "out of memory");
}

bool show_values(Session *session, const Variable *variable, const Variable *other) {
    const vplang_value *pictures[2] = {0};
    int count = 0;
    for (int k = 0; k < 1 + (other != NULL); k++) {
        const Variable *shown = k ? other : variable;
        if (shown->type.kind <= VPLANG_STRING) {
            say_scalar(session, shown->value);
            session_say(session, "\n");
            continue;
        }
        show_summary(session, shown);
        if (shown->type.kind == VPLANG_ARRAY) list_cells(session, value_frame(shown->value)->plane[0]);
        if (shown->type.kind == VPLANG_LIST && !list_elements(session, shown->value)) return false;
        if (shown->type.kind == VPLANG_TABLE && !list_rows(session, shown->value)) return false;
        if (variable_is_picture(shown)) pictures[count++] = shown->value;
    }
    return !count || session->pictures == PICTURES_OFF || draw(session, pictures[0], pictures[1]);
}

static void say_bars(Session *session, const int64_t *bins, const char *colour) {
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    bool plain = session->pictures == PICTURES_OFF;
    int64_t tallest = 1;
    for (int k = 0; k < BINS; k++) tallest = bins[k] > tallest ? bins[k] : tallest;
    for (int row = BAR_ROWS - 1; row >= 0; row--) {
        session_say(session, "|%s", plain ? "" : colour);
        for (int k = 0; k < BINS; k++) {
            int64_t height = (bins[k] * 8 * BAR_ROWS + tallest - 1) / tallest - 8 * row;
            session_say(session, "%s", eighths[height < 0 ? 0 : height > 8 ? 8 : height]);
        }
        session_say(session, "%s|\n", plain ? "" : "\033[m");
    }
}

static void say_histogram(Session *session, const Buffer *plane, const char *name, const char *colour) {
    int64_t bins[BINS] = {0}, count = 0;
    double least = 0, most = 0, sum = 0;
    buffer_extremes(plane, &least, &most);
    bool levels = plane->shape.cell <= CELL_LEVEL && least >= 0 && most <= 255;
    double from = levels ? 0 : least, width = levels ? 256 : most > least ? most - least : 1;
    for (int64_t row = 0; row < plane->shape.rows; row++)
        for (int64_t x = 0; x < plane->shape.size[0]; x++) {
            double value = buffer_cell(plane, x, row);
            if (isfinite(value))
                bins[(int)fmin((value - from) * BINS / width, BINS - 1)]++, count++, sum += value;
        }
    session_say(session, "%s: min ", name);
    say_extreme(session, plane, false);
    session_say(session, ", mean %.2f, max ", count ? sum / (double)count : 0);
    say_extreme(session, plane, true);
    session_say(session, "\n");
    say_bars(session, bins, colour);
}

bool show_histogram(Session *session, const Variable *variable) {
    static const char *const names[] = {"R", "G", "B", "A"}, *const colours[] = {"\033[31m", "\033[32m",
                                                                                 "\033[34m", ""};
    static const char *const planes[] = {"Y", "U", "V", "A"};
    if (variable->type.kind == VPLANG_ARRAY)
        say_histogram(session, value_frame(variable->value)->plane[0], variable->name, "");
    for (int k = 0; variable->type.kind == VPLANG_IMAGE && k < 4 && value_frame(variable->value)->plane[k];
         k++)
        say_histogram(session, value_frame(variable->value)->plane[k],
                      variable->type.yuv ? planes[k] : names[k], variable->type.yuv ? "" : colours[k]);
    return true;
}
