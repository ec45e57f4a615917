// The steps from an XFRP module's text to IR, in order. None may follow an error.
#ifndef VPI_LANG_XFRP_XFRP_H
#define VPI_LANG_XFRP_XFRP_H

#include "lang/ir/ir.h"
#include "lang/syntax/diagnostics.h"
#include "lang/xfrp/tree.h"

XfrpModule *xfrp_parse(Arena *arena, Diagnostics *diag, const Source *source);
// Names, cycles and sizes.
void xfrp_check(Arena *arena, Diagnostics *diag, XfrpModule *module);
void xfrp_type(Diagnostics *diag, XfrpModule *module);
// Gives each port its medium. A wrong number of files is left for the caller to report.
void xfrp_connect(Arena *arena, Diagnostics *diag, XfrpModule *module, const XfrpFile *files, int count,
                  bool runs);
// For these two, `inputs` describes the opened files, and is NULL before they are known.
// The module as its caller sees it: a `main` with no body, whose inputs are the files.
AstFile *xfrp_signature(Arena *arena, const XfrpModule *module, const Port *inputs);
// NULL after an error. The program replaces all that `into` holds.
Program *xfrp_lower(Arena *into, Diagnostics *diag, const XfrpModule *module, const Port *inputs);

#endif
