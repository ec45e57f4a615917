#include "lang/syntax/ast.h"

const char *operator_spelling(Operator op) {
    static const char *const spellings[] = {
#define X(name, spelling, precedence) spelling,
        AST_OPERATORS(X)
#undef X
    };
    return spellings[op];
}

const char *annotation_spelling(Annotation annotation) {
    static const char *const spellings[] = {"",      "pixel", "box",  "image", "stream",
                                            "array", "cell",  "list", "table"};
    return spellings[annotation];
}
