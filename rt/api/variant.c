// A program's compiled forms. Each is for the types of its values, and reads their numbers when it runs. For
//
//     img > main(gain = 1.0, back = 2) > img { p@img { p = gain * <0,0,-back>p; } }
//
// one variant serves every 8-bit image and every float `gain`. The script does not compile with an unknown
// `back`, so that is made a constant, and another value of it has another variant.
#include "rt/api/variant.h"

#include "rt/api/error.h"
#include "rt/thread.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_VARIANTS = 64 };

bool port_serves(const Port *compiled, const Port *given) {
    if (compiled->kind != given->kind || compiled->real != given->real || compiled->alpha != given->alpha ||
        compiled->rank != given->rank || compiled->moving != given->moving || compiled->grey != given->grey ||
        compiled->bordered != given->bordered || compiled->rows != given->rows ||
        compiled->columns != given->columns || compiled->coloured != given->coloured ||
        compiled->unclamped != given->unclamped || compiled->shallow != given->shallow ||
        compiled->wide != given->wide || compiled->dtype != given->dtype || compiled->holds != given->holds ||
        compiled->yuv != given->yuv || compiled->tagged != given->tagged)
        return false;
    if (port_is_text(given->kind))
        return compiled->varies || strcmp(compiled->part[0].s, given->part[0].s) == 0;
    for (int k = compiled->varies ? port_varying_parts(given) : 0; k < PORT_PARTS; k++)
        if (compiled->part[k].i != given->part[k].i) return false;
    return true;
}

bool variant_serves(const vplang_program *program, const Variant *variant, const Signature *wanted) {
    const Signature *own = &variant->signature;
    for (int k = 0; k < program->value_count; k++)
        if (own->fixed[k] != wanted->fixed[k] || !port_serves(&own->ports[k], &wanted->ports[k]))
            return false;
    return own->timed == wanted->timed && own->on_device == wanted->on_device &&
           own->converts == wanted->converts;
}

static void variant_free(const vplang_program *program, Variant *variant) {
    const Signature *signature = &variant->signature;
    scheduler_destroy(variant->scheduler);
    script_free(&variant->script);
    text_free(&variant->warnings);
    for (int k = 0; signature->ports && k < program->value_count; k++)
        if (port_is_text(signature->ports[k].kind)) free(signature->ports[k].part[0].p);
    free(signature->ports), free(signature->fixed), free(variant->idle), free(variant);
}

static bool copy_signature(Signature *to, const Signature *from, int count) {
    *to = (Signature){calloc((size_t)count + 1, sizeof *to->ports),
                      calloc((size_t)count + 1, sizeof *to->fixed), from->timed, from->on_device,
                      from->converts};
    for (int k = 0; to->ports && to->fixed && k < count; k++) {
        to->ports[k] = from->ports[k];
        to->fixed[k] = from->fixed[k];
        if (port_is_text(to->ports[k].kind) && !(to->ports[k].part[0].s = strdup(from->ports[k].part[0].s)))
            return false;
    }
    return to->ports && to->fixed;
}

static bool may_vary(const Signature *signature, int k) {
    return !signature->fixed[k] && !port_has_cells(signature->ports[k].kind) &&
           signature->ports[k].kind != PORT_NOTHING;
}

// Whatever can vary does. If the script is wrong even with constants, those are the errors to show.
static bool lower(Variant *variant, int count) {
    Script *script = &variant->script;
    Port *ports = variant->signature.ports;
    bool any = false;
    for (int k = 0; k < count; k++) any |= ports[k].varies = may_vary(&variant->signature, k);
    if (script_lower(script)) return true;
    for (int k = 0; k < count; k++) ports[k].varies = false;
    if (!any || !script_lower(script)) return false;
    for (int k = 0; k < count; k++) {
        if (!may_vary(&variant->signature, k)) continue;
        ports[k].varies = true;
        ports[k].varies = script_lower(script);
    }
    return script->program || script_lower(script);
}

// Whether the script only measures a plane of an input, and hands it on as the same plane of a YUV image.
static bool is_idle(const Program *program, const Instr *input) {
    EACH_NESTED (instr, program->top) {
        if (instr == input || instr->op == OP_DROP || instr->op == OP_SIZE) continue;
        if (instr->var == input->var) return false;
        if (instr->from != input->var) continue;
        const Port *output = instr->op == OP_GIVE && instr->parent == program->top
                                 ? &program->outputs.items[instr->imm.i / 4]
                                 : NULL;
        if (!output || output->kind != PORT_IMAGE || !output->yuv || instr->imm.i % 4 != input->imm.i % 4)
            return false;
    }
    return true;
}

// A target is offered only the planes of inputs, so a parameter's are always filled.
static bool find_idle_planes(Variant *variant, int input_count, int count) {
    const Program *program = variant->script.program;
    if (!(variant->idle = calloc(4 * (size_t)count + 1, sizeof *variant->idle))) return false;
    EACH_INSTR (instr, program->top)
        if (instr->op == OP_INPUT && instr->imm.i / 4 < input_count &&
            variant->signature.ports[instr->imm.i / 4].yuv && instr->var->type == TYPE_BUFFER)
            variant->idle[instr->imm.i] = is_idle(program, instr);
    return true;
}

static bool build(const vplang_program *program, Variant *variant, vplang_error **error) {
    Script *script = &variant->script;
    Engine *engine = &variant->engine;
    double start = thread_clock();
    *engine = program->context->engine;
    if (variant->signature.on_device) engine->place = PLACE_GPU;
    script_share(script, &program->script);
    script->stop = engine->stop;
    script->options.inputs = variant->signature.ports;
    script->options.parameters = variant->signature.ports + program->input_count;
    script->converts = variant->signature.converts;
    script->options.timed = variant->signature.timed;
    bool built = lower(variant, program->value_count) &&
                 script_prepare(script, engine->jit != NULL, engine_demands_gpu(engine));
    profiler_add(engine->profiler, "compile", "the script", start, 0);
    if (!built) return fail_with_script(error, script), false;
    diag_render(&script->diag, &variant->warnings);
    if (!find_idle_planes(variant, program->input_count, program->value_count) ||
        !(variant->scheduler = scheduler_create(engine, script->program)))
        fail_for_memory(error);
    return variant->scheduler != NULL;
}

static Variant *compile(const vplang_program *program, const Signature *wanted, vplang_error **error) {
    Variant *variant = calloc(1, sizeof *variant);
    if (!variant) return fail_for_memory(error), NULL;
    if (!copy_signature(&variant->signature, wanted, program->value_count))
        fail_for_memory(error);
    else if (build(program, variant, error))
        return variant;
    variant_free(program, variant);
    return NULL;
}

// Under the lock.
static void trim(vplang_program *program) {
    Variant **link = &program->variants;
    for (int count = 0; *link; count++) {
        Variant *variant = *link;
        if (count < KEPT_VARIANTS || variant->users)
            link = &variant->older;
        else
            *link = variant->older, variant_free(program, variant);
    }
}

Variant *variant_take(vplang_program *program, const Signature *wanted, vplang_error **error) {
    pthread_mutex_lock(&program->lock);
    Variant **link = &program->variants;
    while (*link && !variant_serves(program, *link, wanted)) link = &(*link)->older;
    Variant *variant = *link;
    if (variant) {
        *link = variant->older;
    } else {
        trim(program);
        variant = compile(program, wanted, error);
    }
    if (variant) variant->users++, variant->older = program->variants, program->variants = variant;
    pthread_mutex_unlock(&program->lock);
    return variant;
}

void variant_give_back(vplang_program *program, Variant *variant) {
    if (!variant) return;
    pthread_mutex_lock(&program->lock);
    variant->users--;
    pthread_mutex_unlock(&program->lock);
}

void variant_free_all(vplang_program *program) {
    for (Variant *variant = program->variants, *older = NULL; variant; variant = older) {
        older = variant->older;
        variant_free(program, variant);
    }
}
