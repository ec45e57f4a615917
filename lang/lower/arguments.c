#include "lang/lower/arguments.h"

#include "lang/lower/values/errors.h"

#include <string.h>

static int parameter_named(Lowerer *l, const ArgumentMatch *match, const Expr *argument) {
    Suggestion suggestion = {.wanted = argument->name};
    for (int k = 0; k < match->count; k++) {
        if (strcmp(match->names[k], argument->name) == 0) return k;
        suggestion_offer(&suggestion, match->names[k]);
    }
    lower_error(l, argument->span, "'%s' has no parameter '%s'%s", match->callee, argument->name,
                suggestion_phrase(l->arena, &suggestion));
    return -1;
}

int argument_match(Lowerer *l, ArgumentMatch *match, const Expr *argument) {
    int place = argument->kind == EXPR_NAMED ? parameter_named(l, match, argument) : match->position++;
    if (place < 0) return -1;
    if (place >= match->count) {
        lower_error(l, argument->span, "too many arguments: '%s' has %d parameter%s", match->callee,
                    match->count, match->count == 1 ? "" : "s");
        return -1;
    }
    if (match->given[place]) {
        lower_error(l, argument->span, "the parameter '%s' is given twice", match->names[place]);
        return -1;
    }
    match->given[place] = true;
    return place;
}
