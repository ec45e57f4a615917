// What a frei0r host can run, and how a plug-in carries its script. The plug-in and its maker share these.
#ifndef VPI_SRC_FREI0R_SCRIPT_H
#define VPI_SRC_FREI0R_SCRIPT_H

#include "rt/api/vplang.h"
#include "src/frei0r/message.h"

enum { MOST_INPUTS = 3 };

// A plug-in with a script of its own is the general one, then the packed program, and then this.
typedef struct {
    uint64_t size; // of the program
    char mark[8];
} Trailer;
#define TRAILER_MARK "vplang\n"

int frei0r_port_count(const vplang_program *program, vplang_role role);
// Whether its ports suit a host that gives it from one to `most_inputs` pictures.
bool frei0r_suits_host(const vplang_program *program, int most_inputs, Message *message);
// Resets the instance, gives it the parameters (by port; NULL for a default) and its first frames, and
// prepares it. False too if it needs frames that a host cannot give.
bool frei0r_begin(const vplang_program *program, vplang_instance *instance, vplang_value *const *parameters,
                  vplang_value *const *frames, double seconds, Message *message);

#endif
