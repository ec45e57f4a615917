// The filter library of `import std;`. Importing it only lists its names. A topic's file is parsed when one
// of its definitions is first wanted, and then serves every script and thread of the process.
#ifndef VPI_LANG_LIBRARY_H
#define VPI_LANG_LIBRARY_H

#include "lang/syntax/ast.h"

// A file whose functions and constants have nothing but a name, and a span that tells their topic.
AstFile *library_names(Arena *arena);
// The definitions behind those. NULL only when memory has run out.
const Function *library_function(const Function *name);
const Binding *library_constant(const Binding *name);
// Whether `import std;` would offer this function.
bool library_offers(const char *name);

#endif
