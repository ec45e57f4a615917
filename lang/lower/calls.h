// Finds a script's functions and inlines calls of them. Each call site has its own types and history.
#ifndef VPI_LANG_LOWER_CALLS_H
#define VPI_LANG_LOWER_CALLS_H

#include "lang/lower/lowerer.h"

typedef struct {
    const Function *function;
    const Namespace *space;
    const void *where; // tells this call from the others in its caller
    Span span;
    Value inputs;      // a tuple
    Value *parameters; // one for each; `given` says which are
    bool *given;
    ExprList arguments;      // in place of those two, while they are NULL
    bool in_place;           // the outputs replace the inputs
    const Stmt *pipe;        // when this call is all of a pipe
    const Symbol *yuv_image; // the YUV image, when it is for one of its planes
    int plane;               // 0 to 3 for Y, U, V and A
} Invocation;

// A call that is made again for each frame or each plane needs a site for each, as its variables have other
// types there. Their `where`s are the next addresses, which lie inside the same piece of syntax.
enum { SITE_OF_PLANE = 1, SITE_OF_FRAMES = SITE_OF_PLANE + 4 };

static inline const void *where_derived(const void *where, int site) {
    return (const char *)where + site;
}

// The outputs, as a tuple.
Value lower_invoke(Lowerer *l, const Invocation *asked);
Value lower_call(Lowerer *l, const Expr *expr);
bool lower_find_function(Lowerer *l, Invocation *invocation, const char *name);
Value lower_unknown_function(Lowerer *l, const char *name, Span span);

#endif
