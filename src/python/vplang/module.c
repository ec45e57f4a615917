// The extension's contexts and programs. _native.pyi lists what it offers.
#include "src/python/vplang/native.h"

#include <string.h>

static PyObject *context_type;

typedef struct {
    PyObject ob_base;
    vplang_context *context;
} ContextObject;

static PyObject *context_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    int threads = 0, jit = 0, device = 0, gpu = 0, bounds = 0;
    if (!PyArg_ParseTuple(arguments, "iiiip", &threads, &jit, &device, &gpu, &bounds)) return NULL;
    vplang_error *error = NULL;
    vplang_context *context = vplang_context_create(
        &(vplang_options){threads, (vplang_jit)jit, (vplang_device)device, gpu, bounds, keep_note, NULL},
        &error);
    if (!context) return raise_error(error);
    ContextObject *self = (ContextObject *)PyType_GenericAlloc(type, 0);
    if (self) self->context = context;
    if (!self) vplang_context_release(context);
    return (PyObject *)self;
}

static void context_dealloc(PyObject *self) {
    vplang_context_release(((ContextObject *)self)->context);
    free_object(self);
}

static PyObject *context_settle(PyObject *self, PyObject *unused) {
    (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    vplang_context_settle(((ContextObject *)self)->context);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static PyObject *program_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    ContextObject *owner = NULL;
    const char *name = NULL, *text = NULL, *function = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O!yy#z", context_type, &owner, &name, &text, &size, &function))
        return NULL;
    vplang_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    vplang_program *program = vplang_compile(owner->context, name, text, (size_t)size, function, &error);
    PyEval_RestoreThread(thread);
    if (!program) return raise_error(error);
    ProgramObject *self = (ProgramObject *)PyType_GenericAlloc(type, 0);
    if (self) self->context = owner->context, self->program = program;
    if (!self) vplang_program_release(program);
    return (PyObject *)self;
}

static void program_dealloc(PyObject *self) {
    vplang_program_release(((ProgramObject *)self)->program);
    free_object(self);
}

// Takes both. NULL after a failure.
static PyObject *append(PyObject *list, PyObject *item) {
    if (!item || PyList_Append(list, item) < 0) Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *program_ports(PyObject *self, PyObject *unused) {
    (void)unused;
    PyObject *list = PyList_New(0);
    const vplang_port *port = NULL;
    for (int k = 0; list && (port = vplang_port_at(((ProgramObject *)self)->program, k)); k++)
        list = append(list, Py_BuildValue("(NiiNNN)", text_or_none(port->name), (int)port->role,
                                          (int)port->kind, PyBool_FromLong(port->optional),
                                          plain_object(port->initial), PyBool_FromLong(port->typed)));
    return list;
}

static PyObject *program_functions(PyObject *self, PyObject *imported) {
    PyObject *list = PyList_New(0);
    const char *name = NULL;
    for (int k = 0;
         list && (name = vplang_function_at(((ProgramObject *)self)->program, k, imported == Py_True)); k++)
        list = append(list, text_or_none(name));
    return list;
}

static PyObject *program_entry(PyObject *self, PyObject *unused) {
    (void)unused;
    const vplang_program *program = ((ProgramObject *)self)->program;
    return Py_BuildValue("(NN)", text_or_none(vplang_entry(program)), text_or_none(vplang_comment(program)));
}

static PyObject *introduce(PyObject *module, PyObject *arguments) {
    (void)module;
    Package given = {0};
    if (!PyArg_ParseTuple(arguments, "OOO!OOOOk", &given.ndarray, &given.empty, &PyTuple_Type, &given.dtypes,
                          &given.rows, &given.yuv, &given.error, &given.warning, &given.main_thread))
        return NULL;
    // The arguments are kept for the life of the process.
    Py_INCREF(arguments);
    package = given;
    interrupt_forget();
    Py_RETURN_NONE;
}

static PyObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    return type && PyModule_AddObjectRef(module, strrchr(spec->name, '.') + 1, type) == 0 ? type : NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef context_methods[] = {{"settle", context_settle, METH_NOARGS, NULL}, {0}};
    static PyMethodDef program_methods[] = {{"ports", program_ports, METH_NOARGS, NULL},
                                            {"functions", program_functions, METH_O, NULL},
                                            {"entry", program_entry, METH_NOARGS, NULL},
                                            {0}};
    static PyMethodDef functions[] = {{"introduce", introduce, METH_VARARGS, NULL}, {0}};
    static PyType_Slot context_slots[] = {{Py_tp_new, SLOT(context_new)},
                                          {Py_tp_dealloc, SLOT(context_dealloc)},
                                          {Py_tp_methods, context_methods},
                                          {0}};
    static PyType_Slot program_slots[] = {{Py_tp_new, SLOT(program_new)},
                                          {Py_tp_dealloc, SLOT(program_dealloc)},
                                          {Py_tp_methods, program_methods},
                                          {0}};
    static PyType_Spec context_spec = {"vplang._native.Context", sizeof(ContextObject), 0, Py_TPFLAGS_DEFAULT,
                                       context_slots};
    static PyType_Spec program_spec = {"vplang._native.Program", sizeof(ProgramObject), 0, Py_TPFLAGS_DEFAULT,
                                       program_slots};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vplang._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && (context_type = add_type(module, &context_spec)) &&
        (program_type = add_type(module, &program_spec)) && add_type(module, &instance_spec) &&
        PyModule_AddStringConstant(module, "version", vplang_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
