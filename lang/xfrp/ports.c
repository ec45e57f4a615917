// Which file, or which line of text, serves each port.
#include "lang/xfrp/xfrp.h"

#include <inttypes.h>

static bool has_given_size(const XfrpModule *module, const Definition *port) {
    return port->length && port->length == (int64_t)module->options.width * module->options.height;
}

// Pictures of one length are walked together, so they share a width and a height.
static bool find_shape(const XfrpModule *module, Definition *port) {
    if (has_given_size(module, port)) return true;
    for (int k = 0; k < module->inputs.count && !port->shape; k++) {
        const Definition *input = module->inputs.items[k];
        if (input->medium == MEDIUM_PICTURES && input->length == port->length) port->shape = input;
    }
    return port->shape != NULL;
}

static void attach(Arena *arena, Diagnostics *diag, const XfrpModule *module, Definition *port,
                   XfrpFile file) {
    port->path = arena_format(arena, "%s", file.path);
    if (file.is_array) return;
    port->medium = MEDIUM_PICTURES;
    if (!port->length)
        diag_error(diag, port->span, "'%s' is a single value, so it takes a .npy or a .csv file, not %s",
                   port->name, file.path);
    else if (port->kind == DEFINES_INPUT && port->type != XFRP_INT)
        diag_error(diag, port->span, "the pixels of %s come as Int (0xRRGGBB), but '%s' is an array of %s",
                   file.path, port->name, xfrp_type_name(port->type));
    else if (!find_shape(module, port) && !module->options.width)
        diag_error(diag, port->span,
                   "%s needs a width and a height for the %" PRId64 " elements of '%s'; give --size WxH",
                   file.path, port->length, port->name);
}

static void check_size_option(Diagnostics *diag, const XfrpModule *module) {
    const Definition *misfit = NULL;
    bool used = false, shapeless = false;
    for (int k = 0; k < module->outputs.count && !shapeless; k++) {
        const Definition *output = module->outputs.items[k];
        if (output->medium != MEDIUM_PICTURES) continue;
        used |= has_given_size(module, output);
        if (has_given_size(module, output)) continue;
        misfit = output;
        shapeless = !output->shape;
    }
    XfrpOptions size = module->options;
    if (misfit && (shapeless || !used))
        diag_error(diag, misfit->span,
                   "--size %dx%d has %" PRId64 " pixels, but '%s' has %" PRId64 " elements", size.width,
                   size.height, (int64_t)size.width * size.height, misfit->name, misfit->length);
}

void xfrp_connect(Arena *arena, Diagnostics *diag, XfrpModule *module, const XfrpFile *files, int count,
                  bool runs) {
    int inputs = module->inputs.count, arrays = 0;
    for (int k = 0; k < module->outputs.count; k++) arrays += module->outputs.items[k]->length > 0;
    bool all_named = count && count == inputs + module->outputs.count;
    bool complete = count && (all_named || count == inputs + arrays);
    // As for a preview, where pictures go to no file.
    bool inputs_only = !complete && !runs && count == inputs && (count || module->options.width);
    module->has_files = count || inputs_only;
    for (int k = 0; k < inputs; k++) {
        Definition *input = module->inputs.items[k];
        input->medium = count ? MEDIUM_ROWS : MEDIUM_LINES;
        input->file = k;
        input->path = "";
        if (complete || inputs_only) attach(arena, diag, module, input, files[k]);
    }
    for (int k = 0, file = 0; k < module->outputs.count; k++) {
        Definition *output = module->outputs.items[k];
        output->medium = module->has_files && (output->length || all_named) ? MEDIUM_ROWS : MEDIUM_LINES;
        if (output->medium == MEDIUM_LINES) continue;
        output->file = file++;
        if (complete) attach(arena, diag, module, output, files[inputs + output->file]);
        if (inputs_only && find_shape(module, output)) output->medium = MEDIUM_PICTURES;
    }
    if (module->options.width && !diag->errors) check_size_option(diag, module);
    if (runs && complete && !inputs && !module->options.ticks)
        diag_error(diag, module->span,
                   "this module has no input, so its files would never end; give --ticks N");
}
