// A script with everything that it imports, and the meaning of its top-level names.
#ifndef VPI_LANG_NAMESPACE_H
#define VPI_LANG_NAMESPACE_H

#include "lang/base/table.h"
#include "lang/syntax/ast.h"
#include "lang/syntax/diagnostics.h"

typedef struct Namespace Namespace;
struct Namespace {
    const AstFile *file;
    const StmtList *statements; // at the top level, as they read once the imports are known
    Table functions, constants;
    VECTOR(Namespace *) visible; // itself, then its imports from the nearest on, then the built-in libraries
    VECTOR(Namespace *) imports;
    VECTOR(const char *) paths; // the files that it imports, also those that could not be read
    bool built_in;
    bool only_names; // of `std`, whose definitions `namespace_function` and `namespace_constant` fetch
};

// What an import's path led to when a script was packed. Only a file's first path, its `name`, has its text.
typedef struct {
    const char *path, *name, *text;
} PackedFile;
typedef VECTOR(PackedFile) PackedFiles;

// Reads and parses the imports of `file`, from `packed` if that has any files, and else from the disk. A file
// that has imports, `file` too, is then parsed again, which replaces its functions' bodies. The result is
// usable only when `diag` has no errors.
Namespace *namespace_load(Arena *arena, Diagnostics *diag, const AstFile *file, PackedFiles packed);
// The file that `import "file";` names, as a path from the working folder.
const char *import_path(Arena *arena, const Import *import);
// The files that a namespace imports or tries to, directly or not, from 0. NULL past the last, and for no
// namespace.
const char *namespace_import_path(const Namespace *space, int index);
// Both give NULL for an unknown name, and else the defining namespace in `*home`.
const Function *namespace_function(const Namespace *space, const char *name, const Namespace **home);
const Binding *namespace_constant(const Namespace *space, const char *name, const Namespace **home);
void namespace_suggest(const Namespace *space, bool functions, Suggestion *suggestion);

#endif
