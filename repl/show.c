// Values as the user sees them.
#include "repl/session.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LISTED_COLUMNS = 16, LISTED_ROWS = 12, BINS = 64, BAR_ROWS = 4, LEAST_ROWS = 8 };

static void say_number(Session *session, bool real, Scalar number) {
    if (real)
        text_add_float(&session->reply, number.f);
    else
        session_say(session, "%lld", number.i);
}

static void say_cell(Session *session, const Buffer *buffer, double value) {
    bool real = cell_value_type(buffer->shape.cell) != TYPE_INT;
    say_number(session, real, real ? (Scalar){.f = (float)value} : (Scalar){.i = (long long)value});
}

static void say_scalar(Session *session, const Variable *variable) {
    vplang_kind kind = variable->type.kind;
    if (kind == VPLANG_STRING) session_say(session, "%s", vplang_get_string(variable->value));
    int count = kind == VPLANG_COLOUR ? 3 : port_part_count(value_port(variable->value));
    for (int k = 0; kind != VPLANG_STRING && k < count; k++) {
        if (k) session_say(session, " ");
        say_number(session, variable->type.real, value_port(variable->value)->part[k]);
    }
}

static void say_array(Session *session, const Variable *variable) {
    const Buffer *array = value_frame(variable->value)->plane[0];
    int rank = value_port(variable->value)->rank ? variable->type.rank : array->shape.rank;
    double least = 0, most = 0;
    buffer_extremes(array, &least, &most);
    session_say(session, "array");
    for (int d = 0; d < rank; d++) session_say(session, "%s%" PRId64, d ? "x" : " ", array->shape.size[d]);
    session_say(session, ", %s from ", variable->type.real ? "floats" : "integers");
    say_cell(session, array, least);
    session_say(session, " to ");
    say_cell(session, array, most);
}

void show_summary(Session *session, const Variable *variable) {
    const vplang_type *type = &variable->type;
    session_say(session, "%s: ", variable->name);
    if (type->kind == VPLANG_IMAGE) {
        const int64_t *size = type->size;
        session_say(session, "%s %" PRId64 "x%" PRId64 "%s%s", variable->moving ? "video" : "image", size[0],
                    size[1],
                    variable->value && value_port(variable->value)->unclamped ? ", of floats"
                    : type->real                                              ? ", deep"
                                                                              : "",
                    type->alpha ? ", with alpha" : "");
    } else if (type->kind == VPLANG_ARRAY) {
        say_array(session, variable);
    } else if (type->kind == VPLANG_VECTOR) {
        session_say(session, "%s%" PRId64 " ", type->rank > 1 ? "mat" : "vec", type->size[0]);
        say_scalar(session, variable);
    } else {
        session_say(session, "%s ",
                    type->kind == VPLANG_COLOUR   ? "colour"
                    : type->kind == VPLANG_STRING ? "string"
                    : type->real                  ? "float"
                                                  : "integer");
        say_scalar(session, variable);
    }
    if (variable->moving) session_say(session, ", at frame %" PRId64, session->history.state->position.index);
    session_say(session, "\n");
}

static void list_cells(Session *session, const Buffer *array) {
    const Shape *shape = &array->shape;
    for (int64_t row = 0; shape->size[0] <= LISTED_COLUMNS && shape->rows <= LISTED_ROWS && row < shape->rows;
         row++)
        for (int64_t x = 0; x < shape->size[0]; x++) {
            say_cell(session, array, buffer_cell(array, x, row));
            session_say(session, x + 1 < shape->size[0] ? " " : "\n");
        }
}

// Half the height, so that what led to a picture stays in view; less for a small array.
static bool draw(Session *session, const Frame *frame, const Frame *other) {
    Bitmap first = {0}, second = {0}, both = {0};
    bool made =
        bitmap_from_frame(&first, frame) &&
        (!other || (bitmap_from_frame(&second, other) && bitmap_side_by_side(&both, &first, &second)));
    Cells room = terminal_size();
    room.rows = room.rows > 2 * LEAST_ROWS ? room.rows / 2 : LEAST_ROWS;
    if (!other && first.height < room.rows) room.rows = first.height < 2 ? 2 : first.height;
    if (room.columns > 1) room.columns--;
    if (made) terminal_picture(other ? &both : &first, session->pictures, room, &session->reply);
    session_say(session, "\n");
    bitmap_free(&first), bitmap_free(&second), bitmap_free(&both);
    return made || session_fail(session, "out of memory");
}

bool show_values(Session *session, const Variable *variable, const Variable *other) {
    const Frame *frames[2] = {0};
    int count = 0;
    for (int k = 0; k < 1 + (other != NULL); k++) {
        const Variable *shown = k ? other : variable;
        if (shown->type.kind < VPLANG_IMAGE) {
            say_scalar(session, shown);
            session_say(session, "\n");
            continue;
        }
        show_summary(session, shown);
        if (shown->type.kind == VPLANG_ARRAY) list_cells(session, value_frame(shown->value)->plane[0]);
        frames[count++] = value_frame(shown->value);
    }
    return !count || session->pictures == PICTURES_OFF || draw(session, frames[0], frames[1]);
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
    say_cell(session, plane, least);
    session_say(session, ", mean %.2f, max ", count ? sum / (double)count : 0);
    say_cell(session, plane, most);
    session_say(session, "\n");
    say_bars(session, bins, colour);
}

bool show_histogram(Session *session, const Variable *variable) {
    static const char *const names[] = {"R", "G", "B", "A"}, *const colours[] = {"\033[31m", "\033[32m",
                                                                                 "\033[34m", ""};
    if (variable->type.kind == VPLANG_ARRAY)
        say_histogram(session, value_frame(variable->value)->plane[0], variable->name, "");
    for (int k = 0; variable->type.kind == VPLANG_IMAGE && k < 4 && value_frame(variable->value)->plane[k];
         k++)
        say_histogram(session, value_frame(variable->value)->plane[k], names[k], colours[k]);
    return true;
}
