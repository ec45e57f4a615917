// "Did you mean".
#include "lang/syntax/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

// Of a QWERTY keyboard, in half keys.
static bool keys_touch(char a, char b) {
    static const char keys[] = "q w e r t y u i o p  a s d f g h j k l    z x c v b n m";
    enum { ROW = 20 };
    const char *first = strchr(keys, tolower((uint8_t)a)), *second = strchr(keys, tolower((uint8_t)b));
    if (!first || !second) return false;
    int i = (int)(first - keys), j = (int)(second - keys);
    return abs(i / ROW - j / ROW) <= 1 && abs(i % ROW - j % ROW) <= 2;
}

// As in `img2` and `img3`.
static bool numbers_differ(const char *a, const char *b) {
    static const char digits[] = "0123456789";
    a += strcspn(a, digits), b += strcspn(b, digits);
    size_t length = strspn(a, digits);
    return *a && *b && (length != strspn(b, digits) || strncmp(a, b, length) != 0);
}

// A name that is spelt much like another may still be meant as it stands.
static bool means_another_thing(const char *a, int a_length, const char *b, int b_length) {
    static const char *const maths[] = {"asinh", "acosh", "atanh", "cot", "coth", "sinc", "expm1", "rsqrt"};
    for (int k = 0; k < COUNT_OF(maths); k++)
        if (strcmp(a, maths[k]) == 0) return true;
    if (numbers_differ(a, b)) return true;
    int shorter = smaller(a_length, b_length), start = 0, end = 0;
    while (start < shorter && same_letter(a[start], b[start])) start++;
    while (start + end < shorter && same_letter(a[a_length - 1 - end], b[b_length - 1 - end])) end++;
    if (a_length != b_length) return shorter < 3 && start < shorter;
    a += start, b += start;
    int changed = a_length - start - end;
    if (changed == 2) // min and max
        return (strncasecmp(a, "in", 2) == 0 && strncasecmp(b, "ax", 2) == 0) ||
               (strncasecmp(a, "ax", 2) == 0 && strncasecmp(b, "in", 2) == 0);
    if (changed != 1) return false;
    // Most short words are one letter from another, so only a slip of the finger counts.
    return (strchr("xyzXYZ", *a) && strchr("xyzXYZ", *b)) || (a_length <= 4 && !keys_touch(*a, *b));
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t wanted = strlen(suggestion->wanted);
    size_t offered = strlen(candidate);
    if (wanted > MAX_SUGGESTED_BYTES || offered > MAX_SUGGESTED_BYTES) return;
    if (strcmp(candidate, suggestion->wanted) == 0) return;
    int distance = edit_distance(suggestion->wanted, (int)wanted, candidate, (int)offered);
    bool close = distance <= smaller(3, (int)(wanted > offered ? wanted : offered) / 3);
    if (close && (!suggestion->best || distance < suggestion->distance) &&
        !(distance && means_another_thing(suggestion->wanted, (int)wanted, candidate, (int)offered))) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_phrase(Arena *arena, const Suggestion *suggestion) {
    return suggestion->best ? arena_format(arena, "; did you mean '%s'?", suggestion->best) : "";
}
