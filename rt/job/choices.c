#include "rt/job/choices.h"

#include <string.h>

static const char *next_choice(const char *choices) {
    choices += strcspn(choices, "|");
    return choices + (*choices == '|');
}

int choice_find(const char *choices, const char *word) {
    size_t length = strlen(word);
    for (int place = 0; *choices; place++, choices = next_choice(choices))
        if (strcspn(choices, "|") == length && memcmp(choices, word, length) == 0) return place;
    return -1;
}

const char *choice_word(Arena *arena, const char *choices, int place) {
    for (; place > 0; place--) choices = next_choice(choices);
    return *choices ? arena_copy(arena, choices, strcspn(choices, "|")) : NULL;
}
