// The ranges of a function's parameters.
#ifndef VPI_LANG_LOWER_PARAMETERS_H
#define VPI_LANG_LOWER_PARAMETERS_H

#include "lang/lower/calls.h"
#include "lang/lower/lowerer.h"

// Holds the value to the parameter's range.
Value lower_parameter(Lowerer *l, const Invocation *invocation, const Binding *binding, Value value);

#endif
