// An XFRP module. The parser builds it, and each later step fills in its own fields.
#ifndef VPI_LANG_XFRP_TREE_H
#define VPI_LANG_XFRP_TREE_H

#include "lang/syntax/ast.h"
#include "lang/xfrp/options.h"

enum { XFRP_MAX_DEPTH = 1000, XFRP_MAX_DEFINITIONS = 10000 };

// From the narrowest to the widest.
typedef enum { XFRP_UNTYPED, XFRP_BOOL, XFRP_CHAR, XFRP_INT, XFRP_FLOAT } XfrpType;

typedef struct Term Term;
typedef struct Definition Definition;
typedef VECTOR(Term *) TermList;
typedef VECTOR(Definition *) DefinitionList;

typedef enum {
    TERM_LITERAL, // integer, or real for a Float
    TERM_SELF,    //
    TERM_READ,    // name[index]@last(fallback), all but the name optional
    TERM_CALL,    // name(items)
    TERM_UNARY,   // op items[0]
    TERM_BINARY,  // items[0] op items[1]
    TERM_IF,      // if items[0] then items[1] else items[2]
} TermKind;

struct Term {
    TermKind kind;
    XfrpType type;
    Operator op;
    bool last;
    int height;
    Span span;
    int64_t integer;
    float real;
    const char *name;
    Term *index, *fallback;
    TermList items;
    Definition *target; // what the name means; NULL for a maths function
};

typedef enum {
    DEFINES_INPUT,
    DEFINES_NODE,
    DEFINES_OUTPUT,
    DEFINES_CONSTANT,
    DEFINES_FUNCTION,
    DEFINES_PARAMETER
} DefinitionKind;

// How a port is served.
typedef enum { MEDIUM_NONE, MEDIUM_LINES, MEDIUM_ROWS, MEDIUM_PICTURES } Medium;

struct Definition {
    DefinitionKind kind;
    const char *name;
    Span span;
    XfrpType type;
    bool wants_gpu;
    Term *size, *fallback, *init;
    Term *value; // for an output, the checker makes this a read of its node
    DefinitionList parameters;

    // check.c
    TermList uses;  // the reads and calls in `value` that name other definitions
    int64_t length; // 0 for a single value
    int position;   // in the module's `order`
    bool open, ordered;
    bool known; // a constant whose value is `integer`
    int64_t integer;

    // types.c
    bool inferred;

    // ports.c
    Medium medium;
    const char *path;
    int file;                // among the inputs, or among the outputs that have files
    const Definition *shape; // the input whose width and height its pictures have; NULL for --size
};

typedef struct {
    const Source *source;
    Span span; // of its name
    DefinitionList inputs, outputs, definitions;
    DefinitionList order; // all of those, each after what it uses in the same tick
    XfrpOptions options;
    bool has_files;
} XfrpModule;

static inline const char *xfrp_type_name(XfrpType type) {
    return (const char *const[]){"", "Bool", "Char", "Int", "Float"}[type];
}
static inline bool xfrp_varies(const Definition *definition) {
    return definition->kind <= DEFINES_OUTPUT;
}

#endif
