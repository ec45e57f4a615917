// Calls and streams. Where an argument cannot be taken as it is, `call` answers NotImplemented, and the
// package then checks and converts each one.
#include "src/python/vplang/native.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    PyObject ob_base;
    ProgramObject *program;
    vplang_instance *instance;
    int value_count, port_count;
    Slot *slots;
    bool *fixed;
    bool busy;
    Form form; // of the first image that came in, or of the latest frame of its port
    int first_image;
    PyObject *raised[3]; // in a callback
} InstanceObject;

static bool leave_callback(InstanceObject *self, PyGILState_STATE state, bool succeeded) {
    if (!succeeded && !self->raised[0]) PyErr_Fetch(&self->raised[0], &self->raised[1], &self->raised[2]);
    PyErr_Clear();
    PyGILState_Release(state);
    return succeeded;
}

static bool print(void *user, const char *text, size_t size) {
    InstanceObject *self = user;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *stream = PySys_GetObject("stdout"),
             *line = PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
    bool written =
        line && (!stream || stream == Py_None || PyFile_WriteObject(line, stream, Py_PRINT_RAW) == 0);
    Py_XDECREF(line);
    return leave_callback(self, state, written);
}

static void instance_dealloc(PyObject *object) {
    InstanceObject *self = (InstanceObject *)object;
    // A stream's thread must not wait for an interpreter that may be ending.
    if (self->instance) vplang_set_printer(self->instance, NULL, NULL);
    vplang_instance_release(self->instance);
    Py_XDECREF((PyObject *)self->program);
    free(self->slots), free(self->fixed);
    free_object(object);
}

static PyObject *instance_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    ProgramObject *program = NULL;
    const char *fixed = NULL;
    Py_ssize_t fixed_count = 0;
    if (!PyArg_ParseTuple(arguments, "O!y#", program_type, &program, &fixed, &fixed_count)) return NULL;
    InstanceObject *self = (InstanceObject *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->program = (ProgramObject *)Py_NewRef((PyObject *)program);
    for (const vplang_port *port = NULL; (port = vplang_port_at(program->program, self->port_count));
         self->port_count++)
        self->value_count += port->role != VPLANG_OUTPUT;
    self->slots = calloc((size_t)self->port_count + 1, sizeof *self->slots);
    self->fixed = calloc((size_t)self->port_count + 1, sizeof *self->fixed);
    vplang_error *error = NULL;
    if (!self->slots || !self->fixed ||
        !(self->instance = vplang_instance_create(program->program, &error))) {
        Py_DECREF((PyObject *)self);
        return error ? raise_error(error) : PyErr_NoMemory();
    }
    for (int k = 0; k < self->value_count && k < fixed_count; k++) self->fixed[k] = fixed[k];
    vplang_set_printer(self->instance, print, self);
    return (PyObject *)self;
}

static const vplang_port *port_at(const InstanceObject *self, int index) {
    return vplang_port_at(self->program->program, index);
}

// False, with no exception, when the object does not suit the port as it stands.
static bool take(InstanceObject *self, int index, PyObject *object, bool checked) {
    if (!slot_take(&self->slots[index], port_at(self, index), object, checked)) return false;
    Form form = slot_form(&self->slots[index]);
    if (form.channels && (!self->form.channels || index == self->first_image))
        self->form = form, self->first_image = index;
    return true;
}

// Without the GIL. An array that goes straight to its port is converted only once.
static vplang_status set(const InstanceObject *self, int port, vplang_error **error) {
    Slot *slot = &self->slots[port];
    if (slot->kind == VPLANG_ARRAY && port_at(self, port)->kind == VPLANG_ARRAY)
        return vplang_lend(self->instance, port, &slot->lease.view, error);
    if (!slot_load(slot, self->program->context, error)) return VPLANG_FAILED;
    return (self->fixed[port] ? vplang_fix : vplang_set)(self->instance, port, slot->value, error);
}

static bool give_target(void *user, int port, const vplang_type *type, vplang_view *view) {
    InstanceObject *self = user;
    Slot *slot = &self->slots[port];
    PyGILState_STATE state = PyGILState_Ensure();
    // A call that a signal has interrupted starts again.
    slot_empty(slot);
    slot->written = slot_allocate(slot, port_at(self, port), type, self->form, Py_None) != NULL;
    *view = slot->lease.view;
    return leave_callback(self, state, slot->written);
}

static PyObject *collect(InstanceObject *self, PyObject *allocate) {
    const char *warnings = vplang_warnings(self->instance);
    if ((*warnings && PyErr_WarnFormat(package.warning, 2, "%s", warnings) < 0) || !warn_of_notes())
        return NULL;
    PyObject *outputs = PyTuple_New(self->port_count - self->value_count);
    for (int k = self->value_count; outputs && k < self->port_count; k++) {
        PyObject *output = slot_give(&self->slots[k], port_at(self, k), vplang_output(self->instance, k),
                                     self->form, allocate);
        if (!output || PyTuple_SetItem(outputs, k - self->value_count, output) < 0) Py_CLEAR(outputs);
    }
    if (!outputs) return NULL;
    vplang_error *error = NULL;
    for (int k = self->value_count; !error && k < self->port_count; k++) {
        if (!self->slots[k].kind || self->slots[k].written) continue;
        PyThreadState *thread = PyEval_SaveThread();
        slot_fill(&self->slots[k], &error);
        PyEval_RestoreThread(thread);
    }
    if (!error) return outputs;
    Py_DECREF(outputs);
    return raise_error(error);
}

// Runs, or steps if `hungry` is not NULL. Below VPLANG_OK an exception is set, except after a signal whose
// handler raised none.
static vplang_status advance(InstanceObject *self, int *hungry) {
    vplang_error *error = NULL;
    bool armed = interrupt_arm(self->instance);
    if (armed && PyErr_CheckSignals() < 0) return interrupt_disarm(armed), VPLANG_CANCELLED;
    PyThreadState *thread = PyEval_SaveThread();
    vplang_status status = VPLANG_OK;
    for (int k = 0; !hungry && status == VPLANG_OK && k < self->value_count; k++)
        status = self->slots[k].kind == VPLANG_IMAGE
                     ? vplang_lend(self->instance, k, &self->slots[k].lease.view, &error)
                     : set(self, k, &error);
    if (status == VPLANG_OK)
        status = hungry ? vplang_step(self->instance, hungry, &error) : vplang_run(self->instance, &error);
    interrupt_disarm(armed);
    PyEval_RestoreThread(thread);
    if (self->raised[0]) {
        PyErr_Restore(self->raised[0], self->raised[1], self->raised[2]);
        memset(self->raised, 0, sizeof self->raised);
        status = VPLANG_FAILED;
    } else if (status == VPLANG_CANCELLED) {
        PyErr_CheckSignals();
    } else if (error) {
        return raise_error(error), status;
    }
    vplang_error_release(error);
    return status;
}

static bool enter(InstanceObject *self) {
    if (!self->busy) return self->busy = true;
    PyErr_SetString(PyExc_RuntimeError, "a stream is for one thread at a time");
    return false;
}

static PyObject *leave(InstanceObject *self, PyObject *result) {
    for (int k = 0; k < self->port_count; k++) slot_empty(&self->slots[k]);
    self->busy = false;
    return result;
}

static PyObject *instance_call(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
    InstanceObject *self = (InstanceObject *)object;
    if (count != 3 || !PyTuple_Check(arguments[0]) || PyTuple_Size(arguments[0]) != self->value_count)
        return PyErr_Format(PyExc_TypeError, "call takes a tuple of %d values, a flag and an allocator",
                            self->value_count);
    if (!enter(self)) return NULL;
    self->form.channels = 0;
    for (int k = 0; k < self->value_count; k++)
        if (!take(self, k, PyTuple_GetItem(arguments[0], k), arguments[1] == Py_True))
            return leave(self, Py_NewRef(Py_NotImplemented));
    vplang_set_target(self->instance, arguments[2] == Py_None ? give_target : NULL, self);
    vplang_status status = VPLANG_OK;
    while ((status = advance(self, NULL)) == VPLANG_CANCELLED && !PyErr_Occurred())
        vplang_reset(self->instance);
    PyObject *outputs = status == VPLANG_OK ? collect(self, arguments[2]) : NULL;
    vplang_reset(self->instance);
    return leave(self, outputs);
}

// give(port, value) sets a port, and give(port, frame, seconds) feeds it.
static PyObject *instance_give(PyObject *object, PyObject *arguments) {
    InstanceObject *self = (InstanceObject *)object;
    int port = 0;
    double seconds = 0;
    PyObject *value = NULL;
    if (!PyArg_ParseTuple(arguments, "iO|d", &port, &value, &seconds) || !enter(self)) return NULL;
    bool feeds = PyTuple_Size(arguments) == 3;
    if (port < 0 || port >= self->value_count ||
        !((feeds && value == Py_None) || take(self, port, value, true)))
        return leave(self, Py_NewRef(Py_NotImplemented));
    vplang_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    if (!feeds)
        set(self, port, &error);
    else if (slot_load(&self->slots[port], self->program->context, &error))
        vplang_feed(self->instance, port, self->slots[port].value, seconds, &error);
    PyEval_RestoreThread(thread);
    return leave(self, error ? raise_error(error) : Py_NewRef(Py_None));
}

static PyObject *instance_set_rate(PyObject *object, PyObject *number) {
    double fps = PyFloat_AsDouble(number);
    vplang_error *error = NULL;
    if (PyErr_Occurred()) return NULL;
    vplang_set_rate(((InstanceObject *)object)->instance, fps, &error);
    return error ? raise_error(error) : Py_NewRef(Py_None);
}

// Gives the port that is hungry, or a pair: the outputs, and whether this is the end.
static PyObject *instance_step(PyObject *object, PyObject *allocate) {
    InstanceObject *self = (InstanceObject *)object;
    int hungry = 0;
    if (!enter(self)) return NULL;
    vplang_status status = advance(self, &hungry);
    if (status == VPLANG_CANCELLED && !PyErr_Occurred())
        PyErr_SetString(PyExc_InterruptedError, "a signal ended the stream");
    if (status < VPLANG_OK) return leave(self, NULL);
    if (status == VPLANG_HUNGRY) return leave(self, PyLong_FromLong(hungry));
    return leave(self, Py_BuildValue("(NN)", collect(self, allocate), PyBool_FromLong(status == VPLANG_END)));
}

static PyMethodDef methods[] = {{"call", (PyCFunction)(void (*)(void))instance_call, METH_FASTCALL, NULL},
                                {"give", instance_give, METH_VARARGS, NULL},
                                {"set_rate", instance_set_rate, METH_O, NULL},
                                {"step", instance_step, METH_O, NULL},
                                {0}};
static PyType_Slot type_slots[] = {
    {Py_tp_new, SLOT(instance_new)}, {Py_tp_dealloc, SLOT(instance_dealloc)}, {Py_tp_methods, methods}, {0}};
PyType_Spec instance_spec = {"vplang._native.Instance", sizeof(InstanceObject), 0, Py_TPFLAGS_DEFAULT,
                             type_slots};
