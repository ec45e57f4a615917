// frei0r's entry points. With a script after its own code, the plug-in's controls are that script's
// parameters. Without one it is `vplang`, whose controls are a script's path and then settings.
#include "src/frei0r/controls.h"
#include "src/frei0r/effect.h"
#include "src/frei0r/host.h"

#include <dlfcn.h>
#include <frei0r.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GENERAL_CONTROLS = 17 };

// What the file is. Hosts ask before f0r_init, and call f0r_deinit while other filters still use it, so it
// lasts from the first question until the file is unloaded.
static struct {
    char name[NAME_MAX + 1];
    void *packed; // NULL in the general plug-in
    size_t size;
    vplang_program *program; // for its ports
    HostControl *controls;
    int control_count;
} plugin;

typedef struct {
    Effect *effect;
    Host host;
    bool stale; // the general plug-in must load its script
    Setting settings[];
} Instance;

static void read_script(const char *path) {
    FILE *file = fopen(path, "rbe");
    Trailer trailer;
    if (!file) return;
    if (fseek(file, -(long)sizeof trailer, SEEK_END) == 0 && fread(&trailer, sizeof trailer, 1, file) == 1 &&
        memcmp(trailer.mark, TRAILER_MARK, sizeof trailer.mark) == 0 && trailer.size < INT32_MAX &&
        fseek(file, -(long)(sizeof trailer + trailer.size), SEEK_END) == 0 &&
        (plugin.packed = malloc(trailer.size)))
        plugin.size = fread(plugin.packed, 1, trailer.size, file);
    fclose(file);
}

static HostControl *list_general_controls(void) {
    HostControl *controls = calloc(GENERAL_CONTROLS, sizeof *controls);
    if (!controls) return NULL;
    controls[0] =
        (HostControl){.type = F0R_PARAM_STRING, .name = "script", .explanation = "The path of a vp script"};
    for (int k = 1; k < GENERAL_CONTROLS; k++) {
        controls[k] = (HostControl){.type = F0R_PARAM_STRING,
                                    .explanation = "NAME=VALUE, for a parameter of the script"};
        snprintf(controls[k].name, sizeof controls[k].name, "setting%d", k);
    }
    plugin.control_count = GENERAL_CONTROLS;
    return controls;
}

static void examine_file(void) {
    Dl_info self;
    if (!dladdr(&plugin, &self)) self.dli_fname = "vplang";
    const char *slash = strrchr(self.dli_fname, '/'), *base = slash ? slash + 1 : self.dli_fname,
               *dot = strrchr(base, '.');
    snprintf(plugin.name, sizeof plugin.name, "%.*s", (int)(dot ? (size_t)(dot - base) : strlen(base)), base);
    read_script(self.dli_fname);
    if (!plugin.packed) {
        plugin.controls = list_general_controls();
        return;
    }
    // Each instance will meet the same failure, and show it.
    vplang_context *context = vplang_context_create(NULL, NULL);
    plugin.program = vplang_unpack(context, plugin.packed, plugin.size, NULL);
    vplang_context_release(context);
    if (plugin.program) plugin.controls = host_controls_list(plugin.program, &plugin.control_count);
}

static void know_file(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_file);
}

__attribute__((destructor)) static void forget_file(void) {
    vplang_program_release(plugin.program);
    free(plugin.packed), free(plugin.controls);
}

int f0r_init(void) {
    return know_file(), 1;
}

void f0r_deinit(void) {
}

void f0r_get_plugin_info(f0r_plugin_info_t *info) {
    know_file();
    int inputs = plugin.program ? frei0r_port_count(plugin.program, VPLANG_INPUT) : 1;
    const char *comment = plugin.program ? vplang_comment(plugin.program) : NULL;
    *info = (f0r_plugin_info_t){.name = plugin.name,
                                .author = "vpi",
                                .plugin_type = inputs == 3   ? F0R_PLUGIN_TYPE_MIXER3
                                               : inputs == 2 ? F0R_PLUGIN_TYPE_MIXER2
                                                             : F0R_PLUGIN_TYPE_FILTER,
                                .color_model = F0R_COLOR_MODEL_RGBA8888,
                                .frei0r_version = FREI0R_MAJOR_VERSION,
                                .major_version = 1,
                                .num_params = plugin.control_count,
                                .explanation = comment && *comment ? comment : "Runs a vp script"};
}

static const HostControl *control_at(int index) {
    know_file();
    return index >= 0 && index < plugin.control_count ? &plugin.controls[index] : NULL;
}

void f0r_get_param_info(f0r_param_info_t *info, int param_index) {
    const HostControl *control = control_at(param_index);
    if (control) *info = (f0r_param_info_t){control->name, control->type, control->explanation};
}

void f0r_destruct(f0r_instance_t instance) {
    Instance *self = instance;
    if (!self) return;
    effect_destroy(self->effect);
    for (int k = 0; k < plugin.control_count; k++) free(self->settings[k].text);
    free(self);
}

f0r_instance_t f0r_construct(unsigned width, unsigned height) {
    know_file();
    Instance *instance = calloc(1, sizeof *instance + (size_t)plugin.control_count * sizeof(Setting));
    if (!instance) return NULL;
    instance->host = host_identify(__builtin_return_address(0));
    if (width % (unsigned)instance->host.row_multiple)
        fprintf(stderr,
                "vplang: this FFmpeg may garble a frei0r plug-in's frames unless their width is a multiple "
                "of %d, and it is %u; pad them, or use FFmpeg 7\n",
                instance->host.row_multiple, width);
    bool made =
        width <= INT_MAX && height <= INT_MAX && (instance->effect = effect_create((int)width, (int)height));
    for (int k = 0; made && k < plugin.control_count; k++)
        made = plugin.program
                   ? host_control_default(plugin.program, &plugin.controls[k], &instance->settings[k])
                   : (instance->settings[k].text = strdup("")) != NULL;
    if (!made) return f0r_destruct(instance), NULL;
    if (!plugin.packed) return instance;
    vplang_error *error = NULL;
    vplang_program *program =
        vplang_unpack(effect_context(instance->effect), plugin.packed, plugin.size, &error);
    effect_load(instance->effect, program, error, MOST_INPUTS);
    return instance;
}

// Returns whether it has changed. Some hosts set every control before every frame.
static bool take_setting(Setting *setting, int type, const void *given) {
    if (type == F0R_PARAM_STRING) {
        const char *text = *(const f0r_param_string *)given;
        char *copy = text && strcmp(text, setting->text) != 0 ? strdup(text) : NULL;
        if (copy) free(setting->text), setting->text = copy;
        return copy;
    }
    const f0r_param_color_t *colour = given;
    double numbers[3] = {0};
    if (type == F0R_PARAM_COLOR)
        numbers[0] = (double)colour->r, numbers[1] = (double)colour->g, numbers[2] = (double)colour->b;
    else
        numbers[0] = *(const double *)given;
    bool changed = false;
    for (int k = 0; k < 3; k++)
        changed |= numbers[k] != setting->numbers[k], setting->numbers[k] = numbers[k];
    return changed;
}

void f0r_set_param_value(f0r_instance_t instance, f0r_param_t param, int param_index) {
    Instance *self = instance;
    const HostControl *control = control_at(param_index);
    if (!control || !param || !take_setting(&self->settings[param_index], control->type, param)) return;
    self->settings[param_index].moved = true, self->stale = !plugin.packed;
    vplang_value *value = NULL;
    if (plugin.program && host_controls_value(plugin.program, control->port, plugin.controls, self->settings,
                                              plugin.control_count, &value))
        effect_set(self->effect, control->port, value);
}

void f0r_get_param_value(f0r_instance_t instance, f0r_param_t param, int param_index) {
    const HostControl *control = control_at(param_index);
    if (!control) return;
    const Setting *setting = &((Instance *)instance)->settings[param_index];
    const double *numbers = setting->numbers;
    if (control->type == F0R_PARAM_STRING)
        *(f0r_param_string *)param = setting->text;
    else if (control->type == F0R_PARAM_COLOR)
        *(f0r_param_color_t *)param =
            (f0r_param_color_t){(float)numbers[0], (float)numbers[1], (float)numbers[2]};
    else
        *(double *)param = numbers[0];
}

static void load_named_script(Instance *instance) {
    const char *settings[GENERAL_CONTROLS], *path = instance->settings[0].text;
    int count = 0;
    for (int k = 1; k < GENERAL_CONTROLS; k++)
        if (*instance->settings[k].text) settings[count++] = instance->settings[k].text;
    vplang_error *error = NULL;
    vplang_program *program =
        *path ? vplang_load_with(effect_context(instance->effect), path, NULL, settings, count, &error)
              : NULL;
    effect_load(instance->effect, program, error, 1);
    instance->stale = false;
}

void f0r_update2(f0r_instance_t instance, double time, const uint32_t *inframe1, const uint32_t *inframe2,
                 const uint32_t *inframe3, uint32_t *outframe) {
    Instance *self = instance;
    if (self->stale) load_named_script(self);
    effect_run(self->effect, host_seconds(&self->host, time),
               (const uint32_t *[]){inframe1, inframe2, inframe3}, outframe);
}

void f0r_update(f0r_instance_t instance, double time, const uint32_t *inframe, uint32_t *outframe) {
    f0r_update2(instance, time, inframe, NULL, NULL, outframe);
}
