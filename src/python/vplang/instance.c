// Calls and streams. Plain numbers, strings and NumPy arrays that suit their ports are taken as they are,
// which keeps a small call short. For anything else `call` answers NotImplemented, and the package then
// checks each argument and hands it over as a pair: a kind, and a buffer, a capsule or three channels.
#include "src/python/vplang/native.h"

#include <stdlib.h>
#include <string.h>

// A port's value on its way in or out.
typedef struct {
    vplang_kind kind;    // of a lease, or UNKNOWN
    vplang_value *value; // a number, a colour or a string going in
    Lease lease;
    PyObject *keeper; // of an output's memory
    bool written;     // by the run itself
} Slot;

typedef struct {
    PyObject ob_base;
    ProgramObject *program;
    vplang_instance *instance;
    int value_count, port_count;
    Slot *slots;
    bool *fixed;
    bool busy;
    // Images go out as the first one came in, or as the latest frame of that port.
    vplang_cell cell;
    int channels, first_image;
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

// The number of rows, and then the components.
static bool take_vector(Slot *slot, PyObject *contents) {
    enum { MOST = 16 };
    float components[MOST];
    Py_ssize_t count = PyTuple_Check(contents) ? PyTuple_Size(contents) - 1 : 0;
    long rows = count > 0 && count <= MOST ? PyLong_AsLong(PyTuple_GetItem(contents, 0)) : 0;
    if (rows < 1 || rows > count) return false;
    for (Py_ssize_t k = 0; k < count; k++)
        components[k] = (float)PyFloat_AsDouble(PyTuple_GetItem(contents, k + 1));
    return !PyErr_Occurred() && (slot->value = vplang_vector(components, (int)rows, (int)(count / rows)));
}

static bool take_pair(Slot *slot, PyObject *pair) {
    int kind = 0;
    float rgb[3];
    PyObject *contents = NULL;
    if (!PyArg_ParseTuple(pair, "iO", &kind, &contents)) return false;
    if (kind == VPLANG_VECTOR) return take_vector(slot, contents);
    if (kind != VPLANG_COLOUR)
        return lease_take(&slot->lease, contents, slot->kind = (vplang_kind)kind, false);
    return PyArg_ParseTuple(contents, "fff", rgb, rgb + 1, rgb + 2) &&
           (slot->value = vplang_colour(rgb[0], rgb[1], rgb[2]));
}

// A whole number becomes a float where the default is one, so that `amount=2` divides as `amount=2.0` does.
static bool take_plain(Slot *slot, const vplang_port *port, PyObject *object) {
    if (PyFloat_Check(object)) return (slot->value = vplang_float((float)PyFloat_AsDouble(object)));
    if (PyLong_Check(object)) {
        long long number = PyLong_AsLongLong(object);
        bool real = port->initial && port->kind == VPLANG_NUMBER && vplang_type_of(port->initial)->real;
        return !PyErr_Occurred() &&
               (slot->value = real ? vplang_float((float)number) : vplang_integer(number));
    }
    if (!PyUnicode_Check(object) || (port->kind >= VPLANG_NUMBER && port->kind <= VPLANG_VECTOR))
        return false;
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    return text && strlen(text) == (size_t)size && (slot->value = vplang_string(text));
}

// False, with no exception, when the object does not suit the port as it stands.
static bool take(InstanceObject *self, int index, PyObject *object, bool checked) {
    const vplang_port *port = vplang_port_at(self->program->program, index);
    Slot *slot = &self->slots[index];
    vplang_kind kind = port->kind == VPLANG_UNKNOWN && port->role == VPLANG_INPUT ? VPLANG_IMAGE : port->kind;
    bool taken = false;
    if (object == Py_None)
        taken = port->optional;
    else if ((PyObject *)Py_TYPE(object) == package.ndarray)
        taken = (kind == VPLANG_IMAGE || kind == VPLANG_ARRAY) &&
                lease_take(&slot->lease, object, slot->kind = kind, false);
    else if (checked && PyTuple_Check(object))
        taken = take_pair(slot, object);
    else
        taken = port->kind < VPLANG_IMAGE && take_plain(slot, port, object);
    if (!taken) PyErr_Clear();
    if (taken && slot->kind == VPLANG_IMAGE && (!self->channels || index == self->first_image)) {
        self->cell = slot->lease.view.cell, self->channels = slot->lease.view.channels;
        self->first_image = index;
    }
    return taken;
}

static void empty_slots(InstanceObject *self) {
    for (Slot *slot = self->slots; slot < self->slots + self->port_count; slot++) {
        vplang_value_release(slot->value);
        lease_end(&slot->lease);
        Py_CLEAR(slot->keeper);
        slot->value = NULL, slot->kind = VPLANG_UNKNOWN, slot->written = false;
    }
}

// Without the GIL: reads the slot's memory, if it has any, into its value.
static bool load(const InstanceObject *self, Slot *slot, vplang_error **error) {
    if (slot->kind == VPLANG_UNKNOWN || slot->value) return true;
    slot->value = (slot->kind == VPLANG_ARRAY ? vplang_array : vplang_image)(self->program->context,
                                                                             &slot->lease.view, error);
    return slot->value != NULL;
}

// Likewise.
static vplang_status set(const InstanceObject *self, int port, vplang_error **error) {
    Slot *slot = &self->slots[port];
    if (!load(self, slot, error)) return VPLANG_FAILED;
    return (self->fixed[port] ? vplang_fix : vplang_set)(self->instance, port, slot->value, error);
}

static PyObject *output_shape(const InstanceObject *self, const vplang_type *type, vplang_cell *cell) {
    bool image = type->kind == VPLANG_IMAGE;
    int channels = type->alpha      ? 4
                   : self->channels ? self->channels
                                    : 3,
        axes = type->rank + (image && channels > 1);
    *cell = !image           ? (type->real ? VPLANG_FLOAT32 : VPLANG_INT32)
            : self->channels ? self->cell
                             : VPLANG_UINT8;
    PyObject *shape = PyTuple_New(axes);
    for (int k = 0; shape && k < axes; k++) {
        PyObject *size = PyLong_FromLongLong(k < type->rank ? type->size[type->rank - 1 - k] : channels);
        if (!size || PyTuple_SetItem(shape, k, size) < 0) Py_CLEAR(shape);
    }
    return shape;
}

// Gives the array, which the slot keeps. `allocate` is None for NumPy. Otherwise it gives a pair: the array,
// and a capsule of it.
static PyObject *make_array(InstanceObject *self, Slot *slot, const vplang_type *type, PyObject *allocate) {
    vplang_cell cell = VPLANG_UINT8;
    PyObject *shape = output_shape(self, type, &cell), *dtype = PyTuple_GetItem(package.dtypes, cell);
    if (shape && dtype)
        slot->keeper =
            PyObject_CallFunctionObjArgs(allocate == Py_None ? package.empty : allocate, shape, dtype, NULL);
    Py_XDECREF(shape);
    PyObject *array = slot->keeper, *memory = array;
    if (!array || (allocate != Py_None && !PyArg_ParseTuple(slot->keeper, "OO", &array, &memory)))
        return NULL;
    if (!lease_take(&slot->lease, memory, type->kind, true))
        return PyErr_Format(PyExc_TypeError, "an output cannot be written to %R", array);
    slot->kind = type->kind;
    return array;
}

static bool give_target(void *user, int port, const vplang_type *type, vplang_view *view) {
    InstanceObject *self = user;
    Slot *slot = &self->slots[port];
    PyGILState_STATE state = PyGILState_Ensure();
    // A call that a signal has interrupted starts again.
    lease_end(&slot->lease);
    Py_CLEAR(slot->keeper);
    slot->written = make_array(self, slot, type, Py_None) != NULL;
    *view = slot->lease.view;
    return leave_callback(self, state, slot->written);
}

static PyObject *make_output(InstanceObject *self, int port, PyObject *allocate) {
    const vplang_value *value = vplang_output(self->instance, port);
    Slot *slot = &self->slots[port];
    if (slot->written) return Py_NewRef(slot->keeper);
    if (!value || vplang_type_of(value)->kind < VPLANG_IMAGE) return plain_object(value);
    return Py_XNewRef(make_array(self, slot, vplang_type_of(value), allocate));
}

static PyObject *collect(InstanceObject *self, PyObject *allocate) {
    const char *warnings = vplang_warnings(self->instance);
    if ((*warnings && PyErr_WarnFormat(package.warning, 2, "%s", warnings) < 0) || !warn_of_notes())
        return NULL;
    PyObject *outputs = PyTuple_New(self->port_count - self->value_count);
    for (int k = self->value_count; outputs && k < self->port_count; k++) {
        PyObject *output = make_output(self, k, allocate);
        if (!output || PyTuple_SetItem(outputs, k - self->value_count, output) < 0) Py_CLEAR(outputs);
    }
    if (!outputs) return NULL;
    vplang_error *error = NULL;
    for (int k = self->value_count; !error && k < self->port_count; k++) {
        if (!self->slots[k].kind || self->slots[k].written) continue;
        PyThreadState *thread = PyEval_SaveThread();
        vplang_read(vplang_output(self->instance, k), &self->slots[k].lease.view, &error);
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
    empty_slots(self);
    self->busy = false;
    return result;
}

static PyObject *instance_call(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
    InstanceObject *self = (InstanceObject *)object;
    if (count != 3 || !PyTuple_Check(arguments[0]) || PyTuple_Size(arguments[0]) != self->value_count)
        return PyErr_Format(PyExc_TypeError, "call takes a tuple of %d values, a flag and an allocator",
                            self->value_count);
    if (!enter(self)) return NULL;
    self->channels = 0;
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
    else if (load(self, &self->slots[port], &error))
        vplang_feed(self->instance, port, self->slots[port].value, seconds, &error);
    PyEval_RestoreThread(thread);
    return leave(self, error ? raise_error(error) : Py_NewRef(Py_None));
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
                                {"step", instance_step, METH_O, NULL},
                                {0}};
static PyType_Slot type_slots[] = {
    {Py_tp_new, SLOT(instance_new)}, {Py_tp_dealloc, SLOT(instance_dealloc)}, {Py_tp_methods, methods}, {0}};
PyType_Spec instance_spec = {"vplang._native.Instance", sizeof(InstanceObject), 0, Py_TPFLAGS_DEFAULT,
                             type_slots};
