// "Did you mean".
#include "lang/syntax/diagnostics.h"

#include <ctype.h>
#include <string.h>

enum { MAX_SUGGESTED_BYTES = 64 }; // longer names get no suggestion

static int smaller(int a, int b) {
    return b < a ? b : a;
}

static bool same_letter(char a, char b) {
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

// Insertions, deletions, changes and swaps of neighbours; case is ignored.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[MAX_SUGGESTED_BYTES + 1][MAX_SUGGESTED_BYTES + 1];
    int last = 0;
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            last = i + j;
            if (i > 0 && j > 0) {
                last = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
                last = smaller(last, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                last = smaller(last, cost[i - 2][j - 2] + 1);
            cost[i][j] = last;
        }
    }
    return last;
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t wanted = strlen(suggestion->wanted);
    size_t offered = strlen(candidate);
    if (wanted > MAX_SUGGESTED_BYTES || offered > MAX_SUGGESTED_BYTES) return;
    if (strcmp(candidate, suggestion->wanted) == 0) return;
    int distance = edit_distance(suggestion->wanted, (int)wanted, candidate, (int)offered);
    bool close = distance <= smaller(3, (int)(wanted > offered ? wanted : offered) / 3);
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_phrase(Arena *arena, const Suggestion *suggestion) {
    return suggestion->best ? arena_format(arena, "; did you mean '%s'?", suggestion->best) : "";
}
