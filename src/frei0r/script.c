#include "src/frei0r/script.h"

int frei0r_port_count(const vplang_program *program, vplang_role role) {
    int count = 0;
    for (int k = 0; vplang_port_at(program, k); k++) count += vplang_port_at(program, k)->role == role;
    return count;
}

static bool is_picture(const vplang_port *port) {
    return port->kind == VPLANG_IMAGE || port->kind == VPLANG_STREAM;
}

bool frei0r_suits_host(const vplang_program *program, int most_inputs, Message *message) {
    if (!vplang_entry(program)) return message_set(message, "the script has no 'main' and no statements");
    int inputs = frei0r_port_count(program, VPLANG_INPUT),
        outputs = frei0r_port_count(program, VPLANG_OUTPUT);
    if (inputs < 1 || inputs > most_inputs)
        return message_set(message, "'main' has %d inputs, but a frei0r %s", inputs,
                           most_inputs > 1 ? "plug-in takes 1 to 3 pictures" : "filter takes one picture");
    const vplang_port *port = NULL;
    for (int k = 0; (port = vplang_port_at(program, k)); k++)
        if (port->role == VPLANG_PARAMETER && !port->optional)
            return message_set(message, "the parameter '%s' needs a default, or a setting", port->name);
    if (outputs != 1)
        return message_set(message, "'main' has %d outputs, but a frei0r plug-in gives one picture", outputs);
    for (int k = 0; (port = vplang_port_at(program, k)); k++)
        if (port->role != VPLANG_PARAMETER && !is_picture(port))
            return message_set(message, "'%s' is not an image or a stream, and a frei0r host has only those",
                               port->name);
    return true;
}

bool frei0r_begin(const vplang_program *program, vplang_instance *instance, vplang_value *const *parameters,
                  vplang_value *const *frames, double seconds, Message *message) {
    vplang_error *error = NULL;
    vplang_status status = VPLANG_OK;
    vplang_reset(instance);
    for (int k = 0; status == VPLANG_OK && vplang_port_at(program, k)->role != VPLANG_OUTPUT; k++)
        status = vplang_port_at(program, k)->role == VPLANG_INPUT
                     ? vplang_feed(instance, k, frames[k], seconds, &error)
                     : vplang_set(instance, k, parameters ? parameters[k] : NULL, &error);
    if (status != VPLANG_OK || vplang_prepare(instance, &error) != VPLANG_OK)
        return message_take(message, error);
    vplang_reach reach = vplang_reach_of(instance);
    return (!reach.after && !reach.retimes) ||
           message_set(message, "the script %s, but a frei0r host gives one frame and wants it back at once",
                       reach.retimes ? "changes the timeline" : "reads later frames");
}
