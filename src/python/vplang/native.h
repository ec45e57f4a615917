// What the files of the extension share. It keeps to Python's stable ABI wherever that has buffers.
#ifndef VPI_SRC_PYTHON_NATIVE_H
#define VPI_SRC_PYTHON_NATIVE_H

#include <patchlevel.h>
#if PY_VERSION_HEX >= 0x030B0000
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "rt/api/vplang.h"

// Python takes a type's functions as object pointers, which ISO C does not allow.
#define SLOT(function) (__extension__(void *)(function))

// package.c
// What the package hands over when it is imported, and again after a fork.
typedef struct {
    PyObject *ndarray, *empty, *dtypes; // NumPy's; the last has one for each vplang_cell
    PyObject *rows;                     // makes a list of dictionaries from a table's text
    PyObject *yuv;                      // makes a Yuv from its planes and its tags
    PyObject *error, *warning;          // classes
    unsigned long main_thread;
} Package;
extern Package package;

typedef struct {
    PyObject ob_base;
    vplang_context *context;
    vplang_program *program;
} ProgramObject;
extern PyObject *program_type;
PyObject *text_or_none(const char *text);
// Takes the error, and returns NULL.
PyObject *raise_error(vplang_error *error);
// For vplang_options. Any thread.
void keep_note(void *user, const char *message);
// Passes on the library's notes as warnings. False when one was raised.
bool warn_of_notes(void);
void free_object(PyObject *object);

// instance.c
extern PyType_Spec instance_spec;

// memory.c: an array's memory, held for the length of a call. Zeroed is empty.
typedef struct {
    Py_buffer buffer;
    vplang_view view;
} Lease;
// The object has a buffer, or is a DLPack capsule that the caller keeps. False, with no exception, when it
// cannot be that kind as it stands.
bool lease_take(Lease *lease, PyObject *object, vplang_kind kind, bool writable);
void lease_end(Lease *lease);

// slot.c: a port's value on its way in or out. Zeroed is empty.
typedef struct Slot {
    vplang_kind kind; // an image or an array in the lease, a list in the elements, or UNKNOWN
    vplang_value *value;
    Lease lease;
    struct Slot *elements;
    Py_ssize_t count;
    bool yuv; // the elements are an image's planes
    vplang_tags tags;
    PyObject *keeper; // of an output's memory
    bool written;     // by the run itself
} Slot;
// How images go out: as the first one came in. With no channels, none did.
typedef struct {
    vplang_cell cell;
    int channels;
} Form;
// False, with no exception, when the object does not suit the port as it stands. Pairs must be `checked`.
bool slot_take(Slot *slot, const vplang_port *port, PyObject *object, bool checked);
// Of the image that it has taken, or of the first in its list.
Form slot_form(const Slot *slot);
// Without the GIL: reads the slot's memory, if it has any, into its value.
bool slot_load(Slot *slot, vplang_context *context, vplang_error **error);
// Gives an array for a value of this type, which the slot keeps. `allocate` is None for NumPy. Otherwise it
// gives a pair: the array, and a capsule of it.
PyObject *slot_allocate(Slot *slot, const vplang_port *port, const vplang_type *type, Form form,
                        PyObject *allocate);
// A number, a string, a table's rows, or a tuple for a colour, a vector or a matrix. None for anything else
// and for NULL.
PyObject *plain_object(const vplang_value *value);
// A new reference to the object for an output, which may be NULL. Its arrays are filled by slot_fill.
PyObject *slot_give(Slot *slot, const vplang_port *port, vplang_value *value, Form form, PyObject *allocate);
// Without the GIL.
bool slot_fill(const Slot *slot, vplang_error **error);
void slot_empty(Slot *slot);

// interrupt.c: between these, Ctrl-C cancels the instance. They do so only on the main thread.
bool interrupt_arm(vplang_instance *instance);
void interrupt_disarm(bool armed);
void interrupt_forget(void);

#endif
