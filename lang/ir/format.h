// Values as text: as `print` writes them, and by a format string.
#ifndef VPI_LANG_IR_FORMAT_H
#define VPI_LANG_IR_FORMAT_H

#include "lang/base/text.h"
#include "lang/ir/ir.h"

void format_plainly(Text *out, IrType type, Scalar value);
// The parts of a value that has no cells, with spaces between. A colour shows three.
void format_parts(Text *out, const Port *type, const Scalar *parts);

// Formats the arguments of a FORMAT, whose values are at their ids. With no `values` it only checks the
// format, which is then a constant. After a failure `out` holds the reason instead.
bool format_apply(Text *out, const Instr *format, const Scalar *values);

#endif
