#include "src/frei0r/effect.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LETTER_WIDTH = 6, LINE_HEIGHT = 10, LEAST_COLUMNS = 80 };

static const char banner_script[] =
    "img > main(text = \"\", scale = 1, height = 1) > img {\n"
    "    img > fillBox(#b00000, <0, 0>, [img.width, height])\n"
    "        | drawText(#white, <2 * scale, 2 * scale>, text, scale = scale) > img;\n"
    "}\n";

typedef enum {
    EFFECT_BROKEN,
    EFFECT_UNEXAMINED, // for its present parameters
    EFFECT_ALONE,      // each frame is a run, on the host's own memory
    EFFECT_STREAMING,
} EffectState;

struct Effect {
    int width, height;
    vplang_context *context;
    vplang_program *program;
    vplang_instance *instance, *banner;
    vplang_value **parameters; // by port
    int inputs, output;
    EffectState state;
    int64_t frames; // since time last went backwards
    double seconds;
    uint32_t *out;
    bool misfit, warned, untimed;
    Message failure, shown;
};

static void say(void *user, const char *note) {
    (void)user;
    fprintf(stderr, "vplang: %s\n", note);
}

// Standard output may be the host's video.
static bool print(void *user, const char *text, size_t size) {
    (void)user;
    fwrite(text, 1, size, stderr);
    return true;
}

Effect *effect_create(int width, int height) {
    Effect *effect = calloc(1, sizeof *effect);
    if (!effect) return NULL;
    effect->width = width, effect->height = height;
    effect_load(effect, NULL, NULL, 1);
    if ((effect->context = vplang_context_create(&(vplang_options){.note = say}, NULL))) return effect;
    free(effect);
    return NULL;
}

static void unload(Effect *effect) {
    for (int k = 0; effect->parameters && k < effect->output; k++)
        vplang_value_release(effect->parameters[k]);
    free(effect->parameters);
    vplang_instance_release(effect->instance);
    vplang_program_release(effect->program);
    effect->parameters = NULL, effect->instance = NULL, effect->program = NULL;
    effect->state = EFFECT_BROKEN;
}

void effect_destroy(Effect *effect) {
    if (!effect) return;
    unload(effect);
    vplang_instance_release(effect->banner);
    vplang_context_release(effect->context);
    free(effect);
}

vplang_context *effect_context(const Effect *effect) {
    return effect->context;
}

static vplang_view view_of(const Effect *effect, const uint32_t *pixels) {
    return vplang_interleaved((void *)pixels, VPLANG_UINT8, effect->width, effect->height, 4, 0);
}

static bool fits(Effect *effect, const vplang_type *type) {
    effect->misfit = type->size[0] != effect->width || type->size[1] != effect->height;
    return !effect->misfit ||
           message_set(
               &effect->failure,
               "the script makes a %lldx%lld picture of a %dx%d one, but a frei0r plug-in must keep the size",
               (long long)type->size[0], (long long)type->size[1], effect->width, effect->height);
}

static bool give_target(void *user, int port, const vplang_type *type, vplang_view *view) {
    (void)port;
    Effect *effect = user;
    *view = view_of(effect, effect->out);
    effect->out = NULL;
    return fits(effect, type);
}

static bool adopt(Effect *effect, int most_inputs) {
    vplang_error *error = NULL;
    if (!frei0r_suits_host(effect->program, most_inputs, &effect->failure)) return false;
    if (!(effect->instance = vplang_instance_create(effect->program, &error)))
        return message_take(&effect->failure, error);
    vplang_set_printer(effect->instance, print, NULL);
    vplang_set_target(effect->instance, give_target, effect);
    effect->inputs = frei0r_port_count(effect->program, VPLANG_INPUT);
    effect->output = effect->inputs + frei0r_port_count(effect->program, VPLANG_PARAMETER);
    return (effect->parameters = calloc((size_t)effect->output, sizeof(vplang_value *))) ||
           message_set(&effect->failure, "out of memory");
}

void effect_load(Effect *effect, vplang_program *program, vplang_error *error, int most_inputs) {
    unload(effect);
    effect->program = program, effect->warned = false;
    if (error)
        message_take(&effect->failure, error);
    else if (!program)
        message_set(&effect->failure, "there is no script: give its path as the first parameter");
    else if (adopt(effect, most_inputs))
        effect->state = EFFECT_UNEXAMINED;
}

void effect_set(Effect *effect, int port, vplang_value *value) {
    if (effect->state == EFFECT_BROKEN) {
        vplang_value_release(value);
        return;
    }
    vplang_value_release(effect->parameters[port]);
    effect->parameters[port] = value;
    // One that is compiled in may change which frames the script reads.
    if (vplang_is_constant(effect->instance, port) ||
        vplang_set(effect->instance, port, value, NULL) != VPLANG_OK)
        effect->state = EFFECT_UNEXAMINED;
}

static bool take_result(Effect *effect, uint32_t *out) {
    const vplang_value *image = vplang_output(effect->instance, effect->output);
    if (!image)
        return message_set(&effect->failure,
                           "the script gives no frame for this one, but a frei0r plug-in must");
    vplang_error *error = NULL;
    vplang_view view = view_of(effect, out);
    return fits(effect, vplang_type_of(image)) &&
           (vplang_read(image, &view, &error) == VPLANG_OK || message_take(&effect->failure, error));
}

static bool run_alone(Effect *effect, const uint32_t *const *in, uint32_t *out) {
    vplang_error *error = NULL;
    vplang_status status = VPLANG_OK;
    for (int k = 0; status == VPLANG_OK && k < effect->inputs; k++) {
        vplang_view view = view_of(effect, in[k]);
        vplang_value *copy = in[k] == out ? vplang_image(effect->context, &view, &error) : NULL;
        status = in[k] != out ? vplang_lend(effect->instance, k, &view, &error)
                 : copy       ? vplang_set(effect->instance, k, copy, &error)
                              : VPLANG_FAILED;
        vplang_value_release(copy);
    }
    effect->out = out, effect->misfit = false;
    vplang_set_time(effect->instance, effect->frames, effect->seconds);
    if (status == VPLANG_OK) status = vplang_run(effect->instance, &error);
    if (effect->misfit) return vplang_error_release(error), false;
    if (status != VPLANG_OK) return message_take(&effect->failure, error);
    return !effect->out || take_result(effect, out);
}

// The frames have been fed.
static bool step(Effect *effect, uint32_t *out) {
    vplang_error *error = NULL;
    return vplang_step(effect->instance, NULL, &error) < 0 ? message_take(&effect->failure, error)
                                                           : take_result(effect, out);
}

static bool feed(Effect *effect, vplang_value *const *frames) {
    vplang_error *error = NULL;
    for (int k = 0; k < effect->inputs; k++)
        if (vplang_feed(effect->instance, k, frames[k], effect->seconds, &error) != VPLANG_OK)
            return message_take(&effect->failure, error);
    return true;
}

static bool begin(Effect *effect, vplang_value *const *frames) {
    vplang_instance *instance = effect->instance;
    if (!frei0r_begin(effect->program, instance, effect->parameters, frames, effect->seconds,
                      &effect->failure))
        return false;
    if (!effect->warned) fputs(vplang_warnings(instance), stderr);
    if (!effect->warned && effect->untimed && vplang_reach_of(instance).timed)
        say(NULL, "the host gives no times, so TIME counts 25 frames a second; FFmpeg gives them if the "
                  "width is a multiple of 64");
    effect->warned = true;
    effect->state = vplang_reach_of(instance).alone ? EFFECT_ALONE : EFFECT_STREAMING;
    if (effect->state == EFFECT_STREAMING) return true;
    vplang_error *error = NULL;
    vplang_reset(instance);
    for (int k = effect->inputs; k < effect->output; k++)
        if (vplang_set(instance, k, effect->parameters[k], &error) != VPLANG_OK)
            return message_take(&effect->failure, error);
    return true;
}

static bool run(Effect *effect, const uint32_t *const *in, uint32_t *out) {
    if (effect->state == EFFECT_ALONE) return run_alone(effect, in, out);
    vplang_value *frames[MOST_INPUTS] = {0};
    vplang_error *error = NULL;
    bool done = true;
    for (int k = 0; done && k < effect->inputs; k++) {
        vplang_view view = view_of(effect, in[k]);
        done = (frames[k] = vplang_image(effect->context, &view, &error)) ||
               message_take(&effect->failure, error);
    }
    done = done && (effect->state == EFFECT_STREAMING ? feed(effect, frames) : begin(effect, frames));
    for (int k = 0; k < effect->inputs; k++) vplang_value_release(frames[k]);
    return done && (effect->state == EFFECT_ALONE ? run_alone(effect, in, out) : step(effect, out));
}

// Returns the number of lines.
static int wrap(const char *text, int columns, char *lines) {
    int count = 1;
    for (int column = 0; *text; text++, column++) {
        int word = *text == ' ' ? (int)strcspn(text + 1, " ") : 0;
        if (column && column + (word < columns ? word : 0) >= columns) *lines++ = '\n', count++, column = 0;
        if (column || *text != ' ') *lines++ = *text;
    }
    *lines = '\0';
    return count;
}

static void draw_banner(Effect *effect, uint32_t *pixels) {
    if (!effect->banner) {
        vplang_program *program =
            vplang_compile(effect->context, NULL, banner_script, sizeof banner_script - 1, NULL, NULL);
        effect->banner = program ? vplang_instance_create(program, NULL) : NULL;
        vplang_program_release(program);
    }
    char text[2 * sizeof effect->failure.brief];
    int scale =
        effect->width < 2 * LEAST_COLUMNS * LETTER_WIDTH ? 1 : effect->width / (LEAST_COLUMNS * LETTER_WIDTH);
    int lines = wrap(effect->failure.brief, effect->width / (scale * LETTER_WIDTH) - 1, text);
    vplang_view view = view_of(effect, pixels);
    vplang_value *values[] = {vplang_image(effect->context, &view, NULL), vplang_string(text),
                              vplang_integer(scale),
                              vplang_integer((int64_t)scale * (lines * LINE_HEIGHT + 1))};
    int count = sizeof values / sizeof(vplang_value *);
    bool ready = effect->banner;
    for (int k = 0; k < count; k++) {
        ready = ready && vplang_set(effect->banner, k, values[k], NULL) == VPLANG_OK;
        vplang_value_release(values[k]);
    }
    if (ready && vplang_run(effect->banner, NULL) == VPLANG_OK)
        vplang_read(vplang_output(effect->banner, count), &view, NULL);
}

void effect_run(Effect *effect, double seconds, const uint32_t *const in[MOST_INPUTS], uint32_t *out) {
    effect->untimed = isnan(seconds);
    if (effect->untimed) seconds = effect->frames ? effect->seconds + 1 / 25.0 : 0;
    bool back = seconds < effect->seconds;
    if (back) effect->frames = 0;
    if (back && effect->state == EFFECT_STREAMING) effect->state = EFFECT_UNEXAMINED;
    effect->seconds = seconds;
    bool done = effect->state != EFFECT_BROKEN && run(effect, in, out);
    effect->frames++;
    if (done) return;
    if (effect->state == EFFECT_STREAMING) effect->state = EFFECT_UNEXAMINED;
    if (strcmp(effect->failure.report, effect->shown.report) != 0) say(NULL, effect->failure.report);
    effect->shown = effect->failure;
    memmove(out, in[0], (size_t)effect->width * (size_t)effect->height * sizeof *out);
    draw_banner(effect, out);
}
