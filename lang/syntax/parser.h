// Text to syntax tree. Errors go to `diag`; after any, the tree is incomplete and must not be lowered.
#ifndef VPI_LANG_SYNTAX_PARSER_H
#define VPI_LANG_SYNTAX_PARSER_H

#include "lang/base/table.h"
#include "lang/syntax/ast.h"
#include "lang/syntax/diagnostics.h"

// No tree is deeper than this, chains of operators and of `else if` included, so walkers may recurse.
enum { PARSE_MAX_DEPTH = 1000 };

AstFile *parse_file(Arena *arena, Diagnostics *diag, const Source *source);
// As parse_file, given the names of the `functions` that are defined elsewhere: `a > b` is a pipe when `b` is
// one. The last `;` is optional.
// `*unfinished`, when not NULL, tells whether the only fault is that the text ended too early.
AstFile *parse_entry(Arena *arena, Diagnostics *diag, const Source *source, const Table *functions,
                     bool *unfinished);
// The text of `-e`, as the file `img > main > img { p@img { TEXT; } }`. With `planes`, such as "UV", the
// image is a YUV one and a block walks each of those.
AstFile *parse_pixel_body(Arena *arena, Diagnostics *diag, const Source *source, const char *planes);
// One expression and nothing else, such as the value of `--set`. NULL after an error.
Expr *parse_expression(Arena *arena, Diagnostics *diag, const Source *source);

#endif
