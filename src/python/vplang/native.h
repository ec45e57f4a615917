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

// What the package hands over when it is imported, and again after a fork.
typedef struct {
    PyObject *ndarray, *empty, *dtypes; // NumPy's; the last has one for each vplang_cell
    PyObject *error, *warning;          // classes
    unsigned long main_thread;
} Package;
extern Package package;

// module.c
typedef struct {
    PyObject ob_base;
    vplang_context *context;
    vplang_program *program;
} ProgramObject;
extern PyObject *program_type;
// Takes the error, and returns NULL.
PyObject *raise_error(vplang_error *error);
// Passes on the library's notes as warnings. False when one was raised.
bool warn_of_notes(void);
// A number, a colour as a tuple, or a string; None for anything else and for NULL.
PyObject *plain_object(const vplang_value *value);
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

// interrupt.c: between these, Ctrl-C cancels the instance. They do so only on the main thread.
bool interrupt_arm(vplang_instance *instance);
void interrupt_disarm(bool armed);
void interrupt_forget(void);

#endif
