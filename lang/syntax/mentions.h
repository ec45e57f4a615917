// Where a piece of syntax names variables, constants and functions, in the order that it evaluates them.
// The units of blocks are left out; a store to one counts as a change of what the block walks.
#ifndef VPI_LANG_SYNTAX_MENTIONS_H
#define VPI_LANG_SYNTAX_MENTIONS_H

#include "lang/syntax/ast.h"

typedef enum {
    MENTION_CALL,
    MENTION_READ,
    MENTION_CHANGE,  // of a part, or from the earlier value
    MENTION_SET,     // of the whole
    MENTION_DECLARE, // likewise
} MentionKind;

typedef struct {
    const char *name;
    Span span;
    MentionKind kind;
    bool in_block, in_loop;
    bool conditional; // within the innermost block
} Mention;
typedef VECTOR(Mention) MentionList;

// All three add to the list.
void mentions_in_expr(Arena *arena, const Expr *expr, MentionList *list);
void mentions_in_stmt(Arena *arena, const Stmt *stmt, MentionList *list);
// Only what the function takes from outside: functions and constants.
void mentions_in_function(Arena *arena, const Function *function, MentionList *list);

#endif
