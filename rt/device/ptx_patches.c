#include "rt/device/ptx_patches.h"

#include <stdio.h>
#include <string.h>

static bool is_extreme(const char *line) {
    line += strspn(line, " \t");
    return (strncmp(line, "min.", 4) == 0 || strncmp(line, "max.", 4) == 0) && line[4] != 'f';
}

// Whether this `neg` gives an operand of an integer minimum or maximum.
static bool feeds_extreme(const char *ptx, const char *negation) {
    char name[32];
    if (sscanf(negation, "%*s %31[^, ]", name) != 1) return false;
    size_t length = strlen(name);
    for (const char *use = ptx; (use = strstr(use, name)); use += length) {
        const char *line = use;
        while (line > ptx && line[-1] != '\n') line--;
        if ((use[length] == ',' || use[length] == ';') && is_extreme(line)) return true;
    }
    return false;
}

bool ptx_hide_negations(const char *ptx, Text *out) {
    const char *rest = ptx, *header = strstr(ptx, ".address_size");
    for (const char *at = ptx; header && (at = strstr(at, "neg.s")); at++) {
        char bits[3], to[32], from[32];
        int length = 0;
        if (sscanf(at, "neg.s%2[0-9] %31[^, ] , %31[^; ] ;%n", bits, to, from, &length) != 3 || !length ||
            !feeds_extreme(ptx, at))
            continue;
        if (rest == ptx) {
            rest = header + strcspn(header, "\n");
            text_append(out, ptx, (size_t)(rest - ptx));
            text_add(out, "\n.visible .const .align 8 .s64 vp_minus_one = -1;");
        }
        text_append(out, rest, (size_t)(at - rest));
        text_format(
            out,
            "{ .reg .s%s vp_factor; ld.const.s%s vp_factor, [vp_minus_one]; mul.lo.s%s %s, %s, vp_factor; }",
            bits, bits, bits, to, from);
        rest = at + length;
    }
    if (rest != ptx) text_add(out, rest);
    return rest != ptx;
}

bool ptx_widen_extremes(const char *ptx, Text *out) {
    const char *rest = ptx;
    for (const char *at = ptx; (at = strstr(at, "\tm")); at++) {
        char op[4], sign[2], to[32], a[32], b[32];
        int length = 0;
        if (!is_extreme(at) || strncmp(at + 6, "16 ", 3) != 0 ||
            sscanf(at, " %3[a-z].%1[su]16 %31[^, ] , %31[^, ] , %31[^; ] ;%n", op, sign, to, a, b, &length) !=
                5 ||
            !length)
            continue;
        text_append(out, rest, (size_t)(at - rest));
        text_format(
            out,
            "{ .reg .b16 vp_half; .reg .b32 vp_a, vp_b; mov.b16 vp_half, %s; cvt.%s32.%s16 vp_a, vp_half; ",
            a, sign, sign);
        text_format(out, "mov.b16 vp_half, %s; cvt.%s32.%s16 vp_b, vp_half; ", b, sign, sign);
        text_format(out, "%s.s32 vp_a, vp_a, vp_b; cvt.u16.u32 %s, vp_a; }", op, to);
        rest = at + length;
    }
    if (rest != ptx) text_add(out, rest);
    return rest != ptx;
}
