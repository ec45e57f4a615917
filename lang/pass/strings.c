// A string that FORMAT makes is kept for the whole run, since any variable may hold it. In
//
//     p@img { print(format("%3d", p.G)); }
//
// that would be one for each pixel. Where only the lines beside it use the string, it gets a slot instead,
// which the next one takes over.
#include "lang/pass/passes.h"

static bool only_reads(const Instr *user) {
    return user->op == OP_PRINT || user->op == OP_FAIL || user->op == OP_TEXT || user->op == OP_FORMAT ||
           user->op == OP_RESULT;
}

void pass_strings(Program *program) {
    EACH_NESTED (instr, program->top) {
        if (instr->op == OP_FORMAT) instr->imm.i = ++program->string_slots;
        for (int k = 0; k < instr->count; k++) {
            Instr *value = instr->args[k];
            if (value->op == OP_FORMAT && (!only_reads(instr) || value->parent != instr->parent))
                value->imm.i = 0;
        }
    }
}
