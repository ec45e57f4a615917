// What all of the extension uses: the package's objects, and the library's errors and notes as Python's.
#include "src/python/vplang/native.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

Package package;
PyObject *program_type;

PyObject *text_or_none(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

// Notes come on threads that must not wait for the interpreter, so they wait here for the end of a call.
typedef struct Note {
    struct Note *older;
    char text[];
} Note;
static Note *_Atomic notes;

void keep_note(void *user, const char *message) {
    (void)user;
    size_t size = strlen(message) + 1;
    Note *note = malloc(sizeof *note + size);
    if (!note) return;
    memcpy(note->text, message, size);
    for (note->older = notes; !atomic_compare_exchange_weak(&notes, &note->older, note);) {
    }
}

bool warn_of_notes(void) {
    bool quiet = true;
    for (Note *note = notes ? atomic_exchange(&notes, NULL) : NULL, *older = NULL; note; note = older) {
        older = note->older;
        quiet = quiet && PyErr_WarnFormat(package.warning, 2, "%s", note->text) == 0;
        free(note);
    }
    return quiet;
}

// A path, and so a message, may hold any bytes.
PyObject *raise_error(vplang_error *error) {
    PyObject *class = error->status == VPLANG_MISUSE ? PyExc_ValueError : package.error;
    PyObject *arguments =
        error->status == VPLANG_MISUSE
            ? Py_BuildValue("(N)", text_or_none(error->report))
            : Py_BuildValue("(NNNii)", text_or_none(error->report), text_or_none(error->message),
                            text_or_none(error->file), error->line, error->column);
    if (arguments) PyErr_SetObject(class, arguments);
    Py_XDECREF(arguments);
    vplang_error_release(error);
    return NULL;
}

void free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}
