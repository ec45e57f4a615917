// Lists, made of values and taken apart into them. As in a script, each element is a bundle of planes.
#include "rt/api/handles.h"

#include "lang/limits.h"
#include "rt/api/context.h"
#include "rt/api/error.h"
#include "rt/api/value.h"

#include <inttypes.h>

// NULL when the element may follow the first.
static const char *element_problem(const vplang_context *context, const vplang_value *element,
                                   const vplang_value *first) {
    if (!element || (element->type.kind != VPLANG_IMAGE && element->type.kind != VPLANG_ARRAY))
        return "is neither an image nor an array";
    const Port *port = &element->port, *wanted = &first->port;
    if (element->context != context) return "belongs to another context";
    if (port->yuv) return "is YUV, but a list's images are RGB";
    if (port->kind != wanted->kind)
        return port->kind == PORT_IMAGE ? "is an image, but the first is an array"
                                        : "is an array, but the first is an image";
    if (port->kind == PORT_IMAGE)
        return port->real != wanted->real     ? "differs from the first in depth"
               : port->alpha != wanted->alpha ? "differs from the first in having alpha"
                                              : NULL;
    bool alike = port->real == wanted->real && port->wide == wanted->wide && port->rows == wanted->rows &&
                 port->coloured == wanted->coloured && (!port->rows || port->rank == wanted->rank);
    return alike ? NULL : "has another type of cell than the first";
}

static Port list_port(vplang_value *const *elements, int64_t count) {
    if (!count) return (Port){.kind = PORT_LIST, .holds = PORT_NOTHING};
    Port list = elements[0]->port;
    list.holds = list.kind, list.kind = PORT_LIST, list.grey = list.bordered = false;
    for (int64_t k = 1; k < count; k++) {
        const Port *element = &elements[k]->port;
        list.unclamped |= element->unclamped, list.shallow &= element->shallow,
            list.tagged |= element->tagged;
        if (element->rank != list.rank) list.rank = 0;
        if (element->dtype != list.dtype) list.dtype = DTYPE_NONE;
    }
    return list;
}

static bool get_tags(const vplang_context *context, const Buffer *bundle, Tags *tags) {
    Buffer *notes = buffer_item(bundle, BUNDLE_TAGS);
    Error ignored;
    Accessor accessor = engine_accessor(&context->engine, &ignored);
    ThreadState caller = context_enter(context);
    bool done = !notes || buffer_to_host(&accessor, notes, 0);
    if (done && notes) *tags = *(const Tags *)notes->host.bytes;
    accessor_close(&accessor);
    context_leave(caller);
    return done;
}

static bool append(Accessor *accessor, Buffer **list, int64_t index, const Frame *element) {
    Buffer *bundle = NULL;
    bool done = true;
    for (int k = 0; done && k < 4 && element->plane[k]; k++)
        done = buffer_put(accessor, &bundle, k, element->plane[k]);
    done = done && (!element->tags || bundle_put_tags(accessor, &bundle, element->tags)) &&
           buffer_put(accessor, list, index, bundle);
    buffer_release(bundle);
    return done;
}

vplang_value *vplang_list(vplang_context *context, vplang_value *const *elements, int64_t count,
                          vplang_error **error) {
    if (!context_is_usable(context, error)) return NULL;
    if (count < 0 || count > LIMIT_LIST_LENGTH)
        return fail_with(error, VPLANG_MISUSE, "a list has 0 to %d elements, not %" PRId64, LIMIT_LIST_LENGTH,
                         count),
               NULL;
    bool on_device = false;
    for (int64_t k = 0; k < count; k++) {
        const char *problem = elements ? element_problem(context, elements[k], elements[0]) : "is missing";
        if (problem)
            return fail_with(error, VPLANG_MISUSE, "element %" PRId64 " of the list %s", k, problem), NULL;
        on_device |= elements[k]->on_device;
    }
    Error cause;
    Accessor accessor = engine_accessor(&context->engine, &cause);
    Frame frame = {0};
    bool done = true;
    for (int64_t k = 0; done && k < count; k++)
        done = append(&accessor, frame.plane, k, value_frame(elements[k]));
    Port port = list_port(elements, count);
    vplang_value *list = done ? value_create(context, &port, &frame, NULL) : NULL;
    frame_release(&frame);
    if (!list) return fail_for_memory(error), NULL;
    list->on_device = on_device;
    return list;
}

vplang_value *vplang_element(const vplang_value *list, int64_t index, vplang_error **error) {
    if (!list || list->type.kind != VPLANG_LIST)
        return fail_with(error, VPLANG_MISUSE, "only a list has elements"), NULL;
    if (!context_is_usable(list->context, error)) return NULL;
    const Buffer *bundle = buffer_item(value_frame(list)->plane[0], index);
    if (!bundle)
        return fail_with(error, VPLANG_MISUSE,
                         "index %" PRId64 " is outside the list, whose size is %" PRId64, index,
                         list->type.size[0]),
               NULL;
    Frame frame = {0};
    for (int k = 0; k < 4; k++) frame.plane[k] = buffer_item(bundle, k);
    Port port = list->port;
    port.kind = port.holds, port.bordered = false;
    vplang_value *element = get_tags(list->context, bundle, &frame.tags)
                                ? value_create(list->context, &port, &frame, NULL)
                                : NULL;
    if (!element) return fail_for_memory(error), NULL;
    element->on_device = list->on_device;
    element->type.frame = list->type.frame, element->type.seconds = list->type.seconds;
    return element;
}
