// The syntax tree of a vp file. It lives in the parser's arena and is not changed after parsing.
#ifndef VPI_LANG_SYNTAX_AST_H
#define VPI_LANG_SYNTAX_AST_H

#include "lang/dtype.h"
#include "lang/syntax/source.h"

#include <stdbool.h>
#include <string.h>

// A declared type, such as `(image)`.
typedef enum {
    ANNOTATION_NONE,
    ANNOTATION_PIXEL,
    ANNOTATION_BOX,
    ANNOTATION_IMAGE,
    ANNOTATION_STREAM,
    ANNOTATION_ARRAY,
    ANNOTATION_CELL,
    ANNOTATION_LIST,
    ANNOTATION_TABLE
} Annotation;
// What an image or a stream is declared to be made of. EITHER takes a picture as it comes.
typedef enum { MODEL_RGB, MODEL_YUV, MODEL_EITHER } ColourModel;

// name, spelling, precedence as a binary operator (0: not one)
#define AST_OPERATORS(X) \
    X(NONE, "=", 0)      \
    X(OR, "||", 1)       \
    X(AND, "&&", 2)      \
    X(BIT_OR, "|", 3)    \
    X(BIT_XOR, "^", 4)   \
    X(BIT_AND, "&", 5)   \
    X(EQ, "==", 6)       \
    X(NE, "!=", 6)       \
    X(LT, "<", 7)        \
    X(LE, "<=", 7)       \
    X(GT, ">", 7)        \
    X(GE, ">=", 7)       \
    X(SHL, "<<", 8)      \
    X(SHR, ">>", 8)      \
    X(ADD, "+", 9)       \
    X(SUB, "-", 9)       \
    X(MUL, "*", 10)      \
    X(DIV, "/", 10)      \
    X(MOD, "%", 10)      \
    X(NOT, "!", 0)       \
    X(BIT_NOT, "~", 0)

typedef enum {
#define X(name, spelling, precedence) OPERATOR_##name,
    AST_OPERATORS(X)
#undef X
} Operator;

typedef struct Expr Expr;
typedef VECTOR(Expr *) ExprList;

typedef enum {
    EXPR_INT,    // integer
    EXPR_FLOAT,  // real, and precise
    EXPR_STRING, // name holds the text, escapes resolved
    EXPR_COLOUR, // integer is 0xRRGGBB
    EXPR_NAME,   // name
    EXPR_UNARY,  // op left; op is ADD, SUB, NOT or BIT_NOT
    EXPR_BINARY, // left op right
    EXPR_CHOICE, // items[0] ? items[1] : items[2]
    EXPR_ASSIGN, // left op= right; op is NONE for `=`. `++x` is `x += 1`, and `x++` sets `postfix` too
    EXPR_CALL,   // name(items)
    EXPR_NAMED,  // name = left, as an argument
    EXPR_FIELD,  // left.name
    EXPR_FIELDS, // left.{items}, each an EXPR_NAME
    EXPR_METHOD, // left.name(items)
    EXPR_INDEX,  // left[items]
    EXPR_OFFSET, // <items>left, where left is an EXPR_NAME; `<1,0>p.R` is a FIELD of an OFFSET
    EXPR_LAST,   // left@last, where left is an EXPR_NAME
    EXPR_TUPLE,  // {items}
    EXPR_POINT,  // <items>, as a whole argument
    EXPR_SIZE,   // [items], as a whole argument
} ExprKind;

// The span is what a message should point at: the operator, or the name of a call, field or method.
struct Expr {
    ExprKind kind;
    Operator op;
    bool postfix;
    int height; // of the tree from here down; a leaf's is 1
    Span span;
    int64_t integer;
    float real;
    double precise;
    const char *name;
    Expr *left, *right;
    ExprList items;
};

// An input, output, parameter, unit, constant or declared name.
typedef struct {
    const char *name;
    Span span;
    Annotation annotation;
    bool floats; // `(float image)`
    ColourModel model;
    Dtype dtype;    // `(uint8 array)`
    ExprList size;  // `(box)[size]w`, `(image)a[size]`
    Expr *value;    // a default or an initial value, or NULL
    Expr *range[2]; // of a parameter: `in [least, most]`, or NULL
} Binding;
typedef VECTOR(Binding) BindingList;

// `Name(arguments)[placement]`, the brackets in either order.
typedef struct {
    const char *name;
    Span span;
    ExprList arguments;
    Expr *placement; // NULL for none; AUTO is an EXPR_NAME
} PipeStage;

typedef struct Stmt Stmt;
typedef VECTOR(Stmt *) StmtList;

typedef enum {
    STMT_EXPR,     // value;
    STMT_GROUP,    // { list }, or `;`
    STMT_IF,       // if (value) body else other; other may be NULL
    STMT_LOOP,     // for (first; value; next) body, or while (value) body; each expression may be NULL
    STMT_BREAK,    //
    STMT_CONTINUE, //
    STMT_RETURN,   // return value; value may be NULL
    STMT_DECLARE,  // (annotation)name[size] = value; the one binding is in `names`
    STMT_BLOCK,    // names@sources step [step] body
    STMT_PIPE,     // sources > stages > targets; tuples are opened. An annotated target is in `names` too
} StmtKind;

struct Stmt {
    StmtKind kind;
    Span span; // its first token
    Expr *value, *first, *next;
    Stmt *body, *other;
    StmtList list;
    BindingList names;
    BindingList annotated_sources; // of a pipe: those of `sources` that have an annotation
    ExprList sources, step, targets;
    VECTOR(PipeStage) stages;
};

typedef struct {
    const char *name;
    Span span;
    BindingList inputs, parameters, outputs;
    Stmt *body;
    const char *doc; // the comment just above, without its markers, or NULL
    bool muted;      // neither it nor what it calls prints
} Function;

typedef struct {
    const char *name; // a path, or a built-in library's name
    bool is_path;
    Span span;
} Import;

typedef enum { ITEM_IMPORT, ITEM_CONSTANT, ITEM_FUNCTION, ITEM_STATEMENT } ItemKind;

// One thing at a file's top level. A constant's text is `name = value`.
typedef struct {
    ItemKind kind;
    int index; // in the file's list of that kind
    Span text;
} Declaration;

typedef struct {
    const Source *source;
    VECTOR(Declaration) items;
    VECTOR(Import) imports;
    BindingList constants;
    VECTOR(Function *) functions;
    StmtList statements;
} AstFile;

// `true` or `false`, as a parameter that is a switch has for its default.
static inline bool expr_is_truth(const Expr *expr) {
    return expr && expr->kind == EXPR_NAME &&
           (strcmp(expr->name, "true") == 0 || strcmp(expr->name, "false") == 0);
}

const char *operator_spelling(Operator op);
const char *annotation_spelling(Annotation annotation);

#endif
