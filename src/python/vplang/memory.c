// Buffers and DLPack tensors as views. Their first axis is the slowest, and a view's first dimension the
// fastest.
#include "src/python/vplang/native.h"

#include "src/python/vplang/dlpack.h"

#include <string.h>

enum { MOST_AXES = 4 };

typedef struct {
    char *data;
    int axes, code, bytes;
    int64_t size[MOST_AXES], stride[MOST_AXES];
    bool cuda;
} Layout;

static bool layout_of_buffer(const Py_buffer *buffer, Layout *layout) {
    const char *format = buffer->format ? buffer->format : "B";
    format += *format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>');
    if (!format[0] || format[1] || !strchr("bhilqBHILQ?fd", *format) || buffer->ndim > MOST_AXES)
        return false;
    *layout = (Layout){.data = buffer->buf,
                       .axes = buffer->ndim,
                       .code = strchr("fd", *format) ? DL_FLOAT
                               : *format == '?'      ? DL_BOOL
                               : *format >= 'a'      ? DL_INT
                                                     : DL_UINT,
                       .bytes = (int)buffer->itemsize};
    for (int k = 0; k < layout->axes; k++)
        layout->size[k] = buffer->shape[k], layout->stride[k] = buffer->strides[k];
    return true;
}

static bool layout_of_tensor(const DlTensor *tensor, Layout *layout) {
    int device = tensor->device_type;
    *layout = (Layout){.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL,
                       .axes = tensor->ndim,
                       .code = tensor->code,
                       .bytes = tensor->bits / 8,
                       .cuda = device == DL_CUDA || device == DL_CUDA_MANAGED};
    if (layout->axes > MOST_AXES || tensor->lanes != 1 ||
        !(layout->cuda || device == DL_CPU || device == DL_CUDA_HOST))
        return false;
    int64_t packed = 1;
    for (int k = layout->axes - 1; k >= 0; k--) {
        layout->size[k] = tensor->shape[k];
        layout->stride[k] = layout->bytes * (tensor->strides ? tensor->strides[k] : packed);
        packed *= tensor->shape[k];
    }
    return true;
}

static bool find_cell(const Layout *layout, vplang_cell *cell) {
    int order = 0;
    while (order < 4 && layout->bytes != 1 << order) order++;
    *cell = layout->code == DL_FLOAT
                ? (order == 2 ? VPLANG_FLOAT32 : VPLANG_FLOAT64)
                : (vplang_cell)((layout->code == DL_INT ? VPLANG_INT8 : VPLANG_UINT8) + order);
    return order < 4 &&
           (layout->code == DL_FLOAT ? order >= 2 : layout->code <= DL_UINT || layout->code == DL_BOOL);
}

static bool make_view(const Layout *layout, bool image, vplang_view *view) {
    // The package asks for tensors in the order of CUDA's legacy default stream, whose handle is 1.
    *view = (vplang_view){
        .rank = image ? 2 : layout->axes, .channels = 1, .cuda = layout->cuda, .stream = (void *)1};
    if (layout->axes < 1 || !find_cell(layout, &view->cell)) return false;
    if (image) {
        bool coloured = layout->axes == 3 && (layout->size[2] == 3 || layout->size[2] == 4);
        if ((layout->axes != 2 && !coloured) || layout->code == DL_BOOL ||
            (view->cell > VPLANG_UINT16 && view->cell != VPLANG_FLOAT32))
            return false;
        if (coloured) view->channels = (int)layout->size[2];
    }
    uintptr_t bits = (uintptr_t)layout->data;
    for (int k = 0; k < layout->axes; k++) bits |= layout->size[k] > 1 ? (uintptr_t)layout->stride[k] : 0;
    for (int d = 0; d < view->rank; d++) view->size[d] = layout->size[view->rank - 1 - d];
    for (int k = 0; k < view->channels; k++) {
        view->plane[k].data = k && layout->data ? layout->data + k * layout->stride[2] : layout->data;
        for (int d = 0; d < view->rank; d++) view->plane[k].stride[d] = layout->stride[view->rank - 1 - d];
    }
    return !(bits & (uintptr_t)(layout->bytes - 1));
}

bool lease_take(Lease *lease, PyObject *object, vplang_kind kind, bool writable) {
    Layout layout;
    bool known = false;
    if (PyCapsule_IsValid(object, "dltensor"))
        known = layout_of_tensor(PyCapsule_GetPointer(object, "dltensor"), &layout);
    else if (PyObject_GetBuffer(object, &lease->buffer, writable ? PyBUF_RECORDS : PyBUF_RECORDS_RO) == 0)
        known = layout_of_buffer(&lease->buffer, &layout);
    else
        PyErr_Clear();
    if (known && make_view(&layout, kind != VPLANG_ARRAY, &lease->view)) return true;
    lease_end(lease);
    return false;
}

void lease_end(Lease *lease) {
    if (lease->buffer.obj) PyBuffer_Release(&lease->buffer);
}
