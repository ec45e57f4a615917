#include "lang/pass/motion.h"

enum { READ = 1, WRITTEN };
enum { FURTHEST = 2000 };

SideTable motion_variables(const Program *program, const Instr *block) {
    SideTable variables = side_table(program);
    EACH_NESTED (instr, block->body) {
        if (instr->from && !side_get(&variables, instr->from)) side_put(&variables, instr->from, READ);
        if (instr->var) side_put(&variables, instr->var, WRITTEN);
    }
    return variables;
}

bool motion_reads_result(const SideTable *variables, const Instr *instr) {
    return side_get(variables, instr->from) == WRITTEN;
}

bool motion_overwrites(const SideTable *variables, const Instr *instr) {
    return side_get(variables, instr->var) != 0;
}

Instr *motion_first_obstacle(const SideTable *variables, const Instr *block) {
    Instr *top = NULL;
    int steps = 0;
    for (Instr *instr = block->next; instr && steps++ < FURTHEST;
         instr = ir_next_nested(instr, block->parent)) {
        if (instr->parent == block->parent) top = instr;
        if (motion_reads_result(variables, instr) || motion_overwrites(variables, instr) ||
            instr->op == OP_EXIT)
            return top;
    }
    return NULL;
}
