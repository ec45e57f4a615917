// A module's ticks as lines of standard input. Words are read as they come, so a line may be of any length.
#include "rt/eval/machine.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { AT_END = -1, BROKEN = -2, MAX_WORD = 400, MAX_SHOWN = 40 };

// What has been printed goes out before any wait, since the other side may be waiting for it.
static bool refill(Task *task) {
    TickText *input = task->run->options.lines;
    size_t count = 0;
    if (!task_flush(task) ||
        !input->read(input->bytes + input->undecoded, sizeof input->bytes - input->undecoded, &count,
                     task->run->engine->stop, &task->fault.error))
        return false;
    input->undecoded += count, input->ended = count == 0;
    ptrdiff_t length =
        text_decoder_run(&input->decoder, input->bytes, &input->undecoded, input->ended, input->text);
    if (length < 0)
        return error_set(&task->fault.error, "this system cannot convert standard input; send it as UTF-8");
    input->at = 0, input->count = (size_t)length;
    return true;
}

static int peek(Task *task) {
    TickText *input = task->run->options.lines;
    while (input->at == input->count && !input->ended)
        if (!refill(task)) return BROKEN;
    return input->at == input->count ? AT_END : (unsigned char)input->text[input->at];
}

static int skip_space(Task *task, bool past_lines) {
    TickText *input = task->run->options.lines;
    int c = peek(task);
    for (; c >= 0 && isspace(c) && (past_lines || c != '\n'); c = peek(task)) {
        input->lines_passed += c == '\n';
        input->at++;
    }
    return c;
}

// Empty at the end of the line. A word that is too long is cut, and ends in dots so that it is no number.
static bool read_word(Task *task, char word[MAX_WORD + 1]) {
    size_t length = 0;
    int c = skip_space(task, false);
    for (; c >= 0 && !isspace(c) && length < MAX_WORD; c = peek(task)) {
        word[length++] = iscntrl(c) ? '?' : (char)c;
        task->run->options.lines->at++;
    }
    if (length == MAX_WORD) memset(word + length - 3, '.', 3);
    word[length] = '\0';
    plain_minus(word);
    return c != BROKEN;
}

static bool convert(const char *word, ScanKind kind, Scalar *value) {
    char *end = NULL;
    errno = 0;
    if (kind == SCAN_FLOAT) {
        *value = (Scalar){.i = 0};
        value->f = strtof(word, &end);
        return !*end && !(errno == ERANGE && isinf(value->f));
    }
    value->i = strtoll(word, &end, 10);
    return !*end && value->i >= (kind == SCAN_INT ? INT32_MIN : 0) &&
           value->i <= (kind == SCAN_INT    ? INT32_MAX
                        : kind == SCAN_CHAR ? UINT8_MAX
                                            : 1);
}

static Flow start_line(Machine *machine, const Instr *scan, int64_t tick) {
    TickText *input = machine->task->run->options.lines;
    if (tick == 0 && input->begun)
        return task_fault(machine->task, scan->span,
                          "the module must run again, but standard input can be read only once");
    input->begun = true;
    int c = skip_space(machine->task, true);
    machine->caller.values[scan->id].i = c >= 0;
    return c == BROKEN ? FLOW_FAULT : FLOW_ON;
}

Flow lines_scan(Machine *machine, const Instr *scan) {
    static const char *const wanted[] = {[SCAN_BOOL] = "a Bool (0 or 1)",
                                         [SCAN_CHAR] = "a Char (0 to 255)",
                                         [SCAN_INT] = "an Int (a whole number within 32 bits)",
                                         [SCAN_FLOAT] = "a Float"};
    Scalar *values = machine->caller.values;
    ScanKind kind = (ScanKind)scan->imm.i;
    int64_t index = values[scan->args[1]->id].i;
    if (kind == SCAN_LINE) return start_line(machine, scan, index);
    char word[MAX_WORD + 1], element[32] = "", problem[sizeof(Error) / 2];
    if (!read_word(machine->task, word)) return FLOW_FAULT;
    if (kind == SCAN_END ? !*word : *word && convert(word, kind, &values[scan->id])) return FLOW_ON;
    const char *name = values[scan->args[0]->id].s;
    if (index >= 0) snprintf(element, sizeof element, "[%" PRId64 "]", index);
    int shown = utf8_fit(word, MAX_SHOWN);
    if (kind == SCAN_END)
        snprintf(problem, sizeof problem, "too many values: '%.*s' follows the last, '%s%s'", shown, word,
                 name, element);
    else if (!*word)
        snprintf(problem, sizeof problem, "too few values: there is none for '%s%s'", name, element);
    else
        snprintf(problem, sizeof problem, "'%s%s' takes %s, not '%.*s'", name, element, wanted[kind], shown,
                 word);
    return task_fault(machine->task, scan->span, "standard input, line %" PRId64 ": %s",
                      machine->task->run->options.lines->lines_passed + 1, problem);
}
