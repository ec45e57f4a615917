// Matches a call's arguments with the parameters of a function or a method, by position or by name.
#ifndef VPI_LANG_LOWER_ARGUMENTS_H
#define VPI_LANG_LOWER_ARGUMENTS_H

#include "lang/lower/lowerer.h"

typedef struct {
    const char *callee;
    const char *const *names; // of its parameters
    int count;
    bool *given;  // for each parameter; false at first
    int position; // how many arguments without a name have been matched
} ArgumentMatch;

// For each argument in turn: the number of its parameter, or -1 after an error.
int argument_match(Lowerer *l, ArgumentMatch *match, const Expr *argument);
static inline const Expr *argument_value(const Expr *argument) {
    return argument->kind == EXPR_NAMED ? argument->left : argument;
}

#endif
