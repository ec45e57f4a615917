// :plot: finds the series in an array, a table, or a value that changes from frame to frame.
#include "repl/session/chart.h"
#include "repl/session/commands.h"

#include "repl/session/words.h"
#include "rt/api/host.h"
#include "rt/media/arrays/table_rows.h"

#include <string.h>

// What a run over all frames gives. It is filled on other threads, so it uses no arena.
typedef struct {
    int parts;
    Text frames, values; // of doubles
    Text rows;
} Samples;

static bool take_sample(void *user, int port, vplang_value *value) {
    (void)port;
    Samples *samples = user;
    const vplang_type *type = vplang_type_of(value);
    if (type->kind == VPLANG_TABLE) text_add(&samples->rows, vplang_get_string(value));
    text_append(&samples->frames, (const char *)&(double){(double)type->frame}, sizeof(double));
    for (int k = 0; k < samples->parts; k++)
        text_append(&samples->values, (const char *)&(double){vplang_get_double(value, k)}, sizeof(double));
    return !samples->rows.failed && !samples->frames.failed && !samples->values.failed;
}

static void *keep(Session *session, Text *text) {
    void *copy = memcpy(ARENA_ARRAY(&session->scratch, double, text->length / sizeof(double) + 1),
                        text_string(text), text->length);
    text_free(text);
    return copy;
}

static bool from_frames(Session *session, const Variable *variable, Chart *chart) {
    static const char *const channels[] = {"R", "G", "B"}, *const components[] = {"x", "y", "z", "w"};
    vplang_kind kind = variable->type.kind;
    if (!variable->moving)
        return session_fail(session,
                            "'%s' is one value; to plot it over a clip's frames, compute it from the clip",
                            variable->name);
    Samples samples = {.parts = kind == VPLANG_COLOUR   ? 3
                                : kind == VPLANG_VECTOR ? (int)variable->type.size[0]
                                                        : 1};
    bool done = compute_each_frame(session, variable, take_sample, &samples);
    chart->count = (int64_t)(samples.frames.length / sizeof(double));
    chart->x_name = "frame", chart->x = keep(session, &samples.frames);
    const double *values = keep(session, &samples.values);
    for (int k = 0; k < samples.parts; k++)
        chart->series[chart->series_count++] =
            (Series){samples.parts == 1 ? variable->name : (kind == VPLANG_COLOUR ? channels : components)[k],
                     values + k, samples.parts};
    return done;
}

// The shorter side of a 2-D array numbers the series.
static bool from_array(Session *session, const Variable *variable, Chart *chart) {
    const Buffer *array = value_frame(variable->value)->plane[0];
    int64_t width = array->shape.size[0], rows = array->shape.rows;
    bool columns = width < rows;
    if (shape_is_empty(&array->shape)) return true;
    if ((columns ? width : rows) > MOST_SERIES)
        return session_fail(session, "'%s' has more than %d rows and columns; :show draws it as a heat map",
                            variable->name, MOST_SERIES);
    double *cells = ARENA_ARRAY(&session->scratch, double, width *rows);
    for (int64_t k = 0; k < width * rows; k++) cells[k] = buffer_cell(array, k % width, k / width);
    chart->x_name = "index", chart->count = columns ? rows : width;
    chart->series_count = (int)(columns ? width : rows);
    for (int k = 0; k < chart->series_count; k++) {
        const char *name = chart->series_count == 1
                               ? variable->name
                               : arena_format(&session->scratch, "%s %d", columns ? "column" : "row", k);
        chart->series[k] = (Series){name, cells + (columns ? k : k * width), columns ? width : 1};
    }
    return true;
}

// NULL if no row has a number in it.
static const double *read_column(Session *session, const char *rows, int64_t count, const char *name) {
    double *values = ARENA_ARRAY(&session->scratch, double, count);
    return table_read_column(rows, name, values) ? values : NULL;
}

static const char *all_rows(Session *session, const Variable *table) {
    if (!table->moving) return vplang_get_string(table->value);
    Samples samples = {0};
    bool done = compute_each_frame(session, table, take_sample, &samples);
    text_free(&samples.frames);
    const char *rows = keep(session, &samples.rows);
    return done ? rows : NULL;
}

// Of several columns that are named, the first runs across. Otherwise `frame` does, if there is one.
static bool from_table(Session *session, const Variable *table, const char *names, Chart *chart) {
    const char *rows = all_rows(session, table), *name = NULL, *rest = names;
    if (!rows) return false;
    for (const char *at = rows; (at = strchr(at, '\n')); at++) chart->count++;
    Text found = {0};
    table_find_columns(&found, rows);
    char *heading = keep(session, &found);
    for (char *comma = heading; (comma = strchr(comma, ','));) *comma = ' ';
    bool chosen = command_word(session, &rest) != NULL, across = chosen && *rest;
    chart->x_name = "row";
    if (!across && strcmp(names, "frame") != 0 &&
        (chart->x = read_column(session, rows, chart->count, "frame")))
        chart->x_name = "frame";
    for (rest = chosen ? names : heading; (name = command_word(session, &rest)); across = false) {
        const double *values = read_column(session, rows, chart->count, name);
        if (!values && chosen)
            return session_fail(session, "'%s' has no column '%s' of numbers; its columns are: %s",
                                table->name, name, heading);
        if (across) chart->x_name = name, chart->x = values;
        if (across || !values || (!chosen && chart->x && strcmp(name, "frame") == 0)) continue;
        if (chart->series_count == MOST_SERIES)
            return session_fail(session, "a plot has at most %d series; name some of these: %s", MOST_SERIES,
                                heading);
        chart->series[chart->series_count++] = (Series){name, values, 1};
    }
    return true;
}

// Anything but a variable's name, with a table's columns, is an entry whose value is plotted.
static const Variable *find_subject(Session *session, const char **text) {
    const char *rest = *text, *name = command_word(session, &rest);
    const Variable *variable = name ? state_variable(session->undo.state, name) : NULL;
    if (!name) return command_misused(session), NULL;
    if (variable && (!*rest || variable->type.kind == VPLANG_TABLE)) return *text = rest, variable;
    if (!entry_evaluate(session, *text)) return NULL;
    *text = "";
    variable = state_variable(session->undo.state, "_");
    if (variable && variable->maker == session->undo.steps) return variable;
    return session_fail(session, "that has no value to plot"), NULL;
}

bool command_plot(Session *session, const char *text) {
    const Variable *variable = find_subject(session, &text);
    if (!variable) return false;
    vplang_kind kind = variable->type.kind;
    Chart chart = {.columns = terminal_size().columns, .coloured = session->pictures != PICTURES_OFF};
    bool found =
        kind == VPLANG_ARRAY   ? from_array(session, variable, &chart)
        : kind == VPLANG_TABLE ? from_table(session, variable, text, &chart)
        : kind <= VPLANG_VECTOR && variable->type.rank < 2
            ? from_frames(session, variable, &chart)
            : session_fail(
                  session,
                  ":plot takes an array, a table, a number, a colour or a vector, and '%s' is none%s",
                  variable->name, kind == VPLANG_IMAGE ? "; try its mean(), or :hist" : "");
    return found && (chart_draw(&chart, &session->reply) ||
                     session_fail(session, "'%s' has no finite number to plot", variable->name));
}
