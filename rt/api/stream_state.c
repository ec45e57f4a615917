#include "rt/api/stream_state.h"

#include "rt/api/error.h"
#include "rt/api/variant.h"

#include <stdlib.h>

void streaming_hand_over(Streaming *streaming, bool to_run) {
    pthread_mutex_lock(&streaming->lock);
    streaming->running = to_run;
    pthread_cond_signal(&streaming->changed);
    while (streaming->running == to_run && (to_run || !streaming->finished))
        pthread_cond_wait(&streaming->changed, &streaming->lock);
    pthread_mutex_unlock(&streaming->lock);
}

bool streaming_has_begun(const vplang_instance *instance) {
    return instance->streaming && instance->streaming->begun;
}

bool streaming_is_by_frame(const vplang_instance *instance) {
    return instance->streaming && instance->streaming->for_each_frame;
}

bool streaming_allows(vplang_instance *instance, int port, const vplang_value *value, vplang_error **error) {
    if (!streaming_has_begun(instance) || value == instance->values[port]) return true;
    const Port *compiled = &instance->variant->signature.ports[port];
    const char *problem = !instance->streaming->for_each_frame
                              ? "the entry has read it once, for the whole stream"
                          : port_has_cells(compiled->kind) ? "it is an image, an array or a list"
                          : !compiled->varies              ? "it is compiled in as a constant"
                          : !value || !port_serves(compiled, &value->port) ? "the new value has another type"
                                                                           : NULL;
    if (problem)
        fail_with(error, VPLANG_MISUSE, "'%s' cannot change during a stream, since %s",
                  instance->program->ports[port].name, problem);
    return !problem;
}

bool streaming_keep(vplang_instance *instance, vplang_value *replaced) {
    Streaming *streaming = instance->streaming;
    if (!streaming || streaming->status != VPLANG_HUNGRY || !replaced || !port_is_text(replaced->port.kind))
        return true;
    vplang_value **grown =
        realloc(streaming->replaced, ((size_t)streaming->replaced_count + 1) * sizeof(vplang_value *));
    if (!grown) return false;
    streaming->replaced = grown;
    grown[streaming->replaced_count++] = vplang_value_retain(replaced);
    return true;
}

void streaming_release_kept(Streaming *streaming) {
    while (streaming->replaced_count) vplang_value_release(streaming->replaced[--streaming->replaced_count]);
}

void streaming_end(vplang_instance *instance) {
    Streaming *streaming = instance->streaming;
    if (!streaming) return;
    instance->stop = 1;
    if (streaming->begun && !streaming->finished) streaming_hand_over(streaming, true);
    if (streaming->begun) pthread_join(streaming->thread, NULL);
    for (int k = 0; k < instance->program->input_count; k++)
        vplang_value_release(streaming->fed[k].waiting), free(streaming->fed[k].index.seconds);
    vplang_error_release(streaming->error);
    streaming_release_kept(streaming);
    free(streaming->replaced), free(streaming);
    instance->streaming = NULL;
    instance->run.options.progress = NULL;
    instance->run.options.in_order = instance->run.whole_totals = false;
    instance->run.options.first_frame = 0;
}
