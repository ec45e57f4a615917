// Python's objects as values, and back. Plain numbers, strings and NumPy arrays that suit their ports are
// taken as they are, which keeps a small call short. The package checks anything else and hands it over as a
// pair: a kind, and a buffer, a capsule, some numbers or a tuple of more pairs. The pairs of YUV planes are
// followed by their tags.
#include "src/python/vplang/native.h"

#include <stdlib.h>
#include <string.h>

static bool add_elements(Slot *slot, Py_ssize_t count) {
    if (!(slot->elements = calloc((size_t)count + 1, sizeof *slot->elements))) return PyErr_NoMemory(), false;
    slot->kind = VPLANG_LIST, slot->count = count;
    return true;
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

static bool take_tags(Slot *slot, PyObject *numbers) {
    vplang_tags *tags = &slot->tags;
    int full = 0, fields = 0;
    slot->yuv = PyArg_ParseTuple(numbers, "iiiipif", &tags->depth, &tags->matrix, &tags->transfer,
                                 &tags->primaries, &full, &fields, &tags->aspect);
    tags->full_range = full, tags->fields = (vplang_fields)fields;
    return slot->yuv;
}

static bool take_pair(Slot *slot, PyObject *pair) {
    int kind = 0;
    float rgb[3];
    PyObject *contents = NULL, *tags = NULL;
    if (!PyArg_ParseTuple(pair, "iO|O", &kind, &contents, &tags) || (tags && !take_tags(slot, tags)))
        return false;
    if (kind == VPLANG_VECTOR) return take_vector(slot, contents);
    if (kind == VPLANG_TABLE) return (slot->value = vplang_table());
    if (kind == VPLANG_COLOUR)
        return PyArg_ParseTuple(contents, "fff", rgb, rgb + 1, rgb + 2) &&
               (slot->value = vplang_colour(rgb[0], rgb[1], rgb[2]));
    if (kind != VPLANG_LIST && !tags)
        return lease_take(&slot->lease, contents, slot->kind = (vplang_kind)kind, false);
    bool taken = PyTuple_Check(contents) && add_elements(slot, PyTuple_Size(contents));
    for (Py_ssize_t k = 0; taken && k < slot->count; k++)
        taken = take_pair(&slot->elements[k], PyTuple_GetItem(contents, k));
    return taken;
}

// A whole number becomes a float where the default is one, so that `amount=2` divides as `amount=2.0` does.
static bool take_plain(Slot *slot, const vplang_port *port, PyObject *object) {
    if (port->typed && (PyFloat_Check(object) || PyLong_Check(object))) {
        double number = PyFloat_AsDouble(object);
        return !PyErr_Occurred() && (slot->value = vplang_double(number));
    }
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

bool slot_take(Slot *slot, const vplang_port *port, PyObject *object, bool checked) {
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
        taken = port->kind <= VPLANG_STRING && take_plain(slot, port, object);
    if (!taken) PyErr_Clear();
    return taken;
}

Form slot_form(const Slot *slot) {
    const Slot *first = slot->count ? slot->elements : slot;
    if (first->kind != VPLANG_IMAGE) return (Form){0};
    return (Form){first->lease.view.cell, slot->yuv ? 3 : first->lease.view.channels};
}

static int gather_planes(const Slot *slot, vplang_view planes[4]) {
    for (int k = 0; k < slot->count && k < 4; k++) planes[k] = slot->elements[k].lease.view;
    return (int)slot->count;
}

static bool load_list(Slot *slot, vplang_context *context, vplang_error **error) {
    vplang_value **values = calloc((size_t)slot->count + 1, sizeof(vplang_value *));
    bool loaded = true;
    for (Py_ssize_t k = 0; values && loaded && k < slot->count; k++) {
        loaded = slot_load(&slot->elements[k], context, error);
        values[k] = slot->elements[k].value;
    }
    if (loaded) slot->value = vplang_list(context, values, slot->count, error);
    free(values);
    return slot->value != NULL;
}

bool slot_load(Slot *slot, vplang_context *context, vplang_error **error) {
    if (slot->kind == VPLANG_UNKNOWN || slot->value) return true;
    vplang_view planes[4];
    if (slot->yuv)
        return (slot->value = vplang_yuv(context, planes, gather_planes(slot, planes), &slot->tags, error));
    if (slot->kind == VPLANG_LIST) return load_list(slot, context, error);
    slot->value =
        (slot->kind == VPLANG_ARRAY ? vplang_array : vplang_image)(context, &slot->lease.view, error);
    return slot->value != NULL;
}

// A list's images lose nothing, and have a shape that no list of arrays goes in with.
static Form output_form(const vplang_port *port, const vplang_type *type, Form form) {
    if (type->kind == VPLANG_ARRAY) return (Form){type->cell, 1};
    bool listed = port->kind == VPLANG_LIST;
    if (port->typed || (type->unclamped && (listed || !form.channels)))
        form.cell = VPLANG_FLOAT32;
    else if (!form.channels)
        form.cell = VPLANG_UINT8;
    form.channels = type->alpha ? 4 : !form.channels || listed ? 3 : form.channels;
    return form;
}

static PyObject *output_shape(const vplang_type *type, int channels) {
    int axes = type->rank + (channels > 1);
    PyObject *shape = PyTuple_New(axes);
    for (int k = 0; shape && k < axes; k++) {
        PyObject *size = PyLong_FromLongLong(k < type->rank ? type->size[type->rank - 1 - k] : channels);
        if (!size || PyTuple_SetItem(shape, k, size) < 0) Py_CLEAR(shape);
    }
    return shape;
}

PyObject *slot_allocate(Slot *slot, const vplang_port *port, const vplang_type *type, Form form,
                        PyObject *allocate) {
    form = output_form(port, type, form);
    PyObject *shape = output_shape(type, form.channels), *dtype = PyTuple_GetItem(package.dtypes, form.cell);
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

static PyObject *give_list(Slot *slot, const vplang_value *list, Form form, PyObject *allocate) {
    PyObject *items = add_elements(slot, vplang_type_of(list)->size[0]) ? PyList_New(slot->count) : NULL;
    for (Py_ssize_t k = 0; items && k < slot->count; k++) {
        vplang_error *error = NULL;
        vplang_value *element = vplang_element(list, k, &error);
        PyObject *item = element ? slot_give(&slot->elements[k], &(vplang_port){.kind = VPLANG_LIST}, element,
                                             form, allocate)
                                 : raise_error(error);
        vplang_value_release(element);
        if (!item || PyList_SetItem(items, k, item) < 0) Py_CLEAR(items);
    }
    return items;
}

static PyObject *give_yuv(Slot *slot, const vplang_port *port, const vplang_type *type, PyObject *allocate) {
    PyObject *planes = add_elements(slot, 3 + type->alpha) ? PyList_New(slot->count) : NULL;
    slot->yuv = true;
    for (Py_ssize_t k = 0; planes && k < slot->count; k++) {
        const int64_t *size = k == 1 || k == 2 ? type->chroma : type->size;
        vplang_type plane = {VPLANG_ARRAY, .cell = type->cell, .rank = 2, .size = {size[0], size[1]}};
        PyObject *array = Py_XNewRef(slot_allocate(&slot->elements[k], port, &plane, (Form){0}, allocate));
        if (!array || PyList_SetItem(planes, k, array) < 0) Py_CLEAR(planes);
    }
    const vplang_tags *tags = &type->tags;
    return !planes ? NULL
                   : PyObject_CallFunction(package.yuv, "N(iiiiiid)", planes, tags->depth, tags->matrix,
                                           tags->transfer, tags->primaries, (int)tags->full_range,
                                           (int)tags->fields, (double)tags->aspect);
}

static PyObject *channel_object(const vplang_value *value, int channel) {
    return vplang_type_of(value)->real ? PyFloat_FromDouble(vplang_get_double(value, channel))
                                       : PyLong_FromLongLong(vplang_get_integer(value, channel));
}

// `count` components, `step` apart; with `nested`, the rows of a matrix that start at them.
static PyObject *components_object(const vplang_value *value, int first, int step, int count, bool nested) {
    PyObject *tuple = PyTuple_New(count);
    for (int k = 0; tuple && k < count; k++) {
        PyObject *item = nested ? components_object(value, k, count, count, false)
                                : channel_object(value, first + k * step);
        if (!item || PyTuple_SetItem(tuple, k, item) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *plain_object(const vplang_value *value) {
    vplang_kind kind = value ? vplang_type_of(value)->kind : VPLANG_UNKNOWN;
    if (kind == VPLANG_NUMBER) return channel_object(value, 0);
    if (kind == VPLANG_COLOUR) return components_object(value, 0, 1, 3, false);
    if (kind == VPLANG_TABLE) return PyObject_CallFunction(package.rows, "y", vplang_get_string(value));
    if (kind != VPLANG_VECTOR) return text_or_none(value ? vplang_get_string(value) : NULL);
    const vplang_type *type = vplang_type_of(value);
    return components_object(value, 0, 1, (int)type->size[0], type->rank > 1);
}

PyObject *slot_give(Slot *slot, const vplang_port *port, vplang_value *value, Form form, PyObject *allocate) {
    if (slot->written) return Py_NewRef(slot->keeper);
    const vplang_type *type = value ? vplang_type_of(value) : NULL;
    if (!type || type->kind < VPLANG_IMAGE) return plain_object(value);
    if (type->kind == VPLANG_LIST) return give_list(slot, value, form, allocate);
    slot->value = vplang_value_retain(value);
    if (type->yuv) return give_yuv(slot, port, type, allocate);
    return Py_XNewRef(slot_allocate(slot, port, type, form, allocate));
}

bool slot_fill(const Slot *slot, vplang_error **error) {
    vplang_view planes[4];
    if (slot->yuv)
        return vplang_read_yuv(slot->value, planes, gather_planes(slot, planes), error) == VPLANG_OK;
    for (Py_ssize_t k = 0; k < slot->count; k++)
        if (!slot_fill(&slot->elements[k], error)) return false;
    return !slot->value || vplang_read(slot->value, &slot->lease.view, error) == VPLANG_OK;
}

void slot_empty(Slot *slot) {
    for (Py_ssize_t k = 0; k < slot->count; k++) slot_empty(&slot->elements[k]);
    free(slot->elements);
    vplang_value_release(slot->value);
    lease_end(&slot->lease);
    Py_CLEAR(slot->keeper);
    slot->elements = NULL, slot->count = 0, slot->yuv = false;
    slot->value = NULL, slot->kind = VPLANG_UNKNOWN, slot->written = false;
}
