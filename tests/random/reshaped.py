"""Blocks whose loops the optimiser rearranges: walks over tiles, interleaved arrays and whole pictures.

They read the image `a` and the integer `k`, and write `a`, the image `b` and the array `out`.
"""

import re
from random import Random

from tests.random.statements import group

WALKS = [
    *["s += p.G;", "c += p;", "t += (p.R - s / 9) * (p.B > t0);", "s = max(s, p.B);", "t = min(t, p.R - t0);"]
    * 3,
    *["p = s / area;", "p = c / area;", "p.G = p.R * f + t % 7;", "b[p.x, p.y] = t0 + p.x - w.x;"] * 3,
    "if (p.R > t0) t += 1;",
    "if (p.G > 200) s = max(s, p.y);",
    "if (p.B < 60) continue; s += p.B;",
    "for (i = 0; i < k; i++) t += <i,0>p.G;",
    "u = 0; for (i = -1; i <= k; i++) u += <0,i>p.R; p.B = u / 8 + s;",
    "s += p.G * 40000000;",
    "s += p.R; p.R = s;",
    "all += p.B;",
    "f += p.G;",
    "s += b[p.x, p.y].G;",
    "s += b[p.x + 1, p.y].G;",
    "b[p.x, p.y].R += t;",
    "out[w.x % 5, p.G % 3] += 1;",
    "p = <2,-1>p / 2 + w.y;",
]
BETWEEN = [
    *["t0 = s / area;", "f = (s + 1) / (255.0 * area);", "out[w.x / width, w.y / height] = s + t;"] * 3,
    "s = 0;",
    "t = t0;",
    "t0 = a[w.x, w.y].G;",
    "if (t > s) t0 = 3; else t = s;",
    "all += s;",
    "all = all % 1000 + t; t0 = all;",
    "t0 = out[w.x / width - 1, w.y / height];",
    "t0 = b[w.x, w.y].R;",
    "t0 = s * 5000000000;",
    "if (s % 3 == 0) continue;",
]


def tile_stages(rng: Random, ground: str) -> list[str]:
    steps = [
        f"p@w {{ {rng.choice(WALKS)} }}" if rng.random() < 0.6 else rng.choice(BETWEEN)
        for _ in range(rng.randint(2, 5))
    ]
    if rng.random() < 0.6:
        steps.append(rng.choice([BETWEEN[2], "p@w { p.B = s + t + c.R; }"]))
    width = rng.choice([rng.randint(5, 20), rng.randint(5, 70), "k + 1"])
    height = rng.choice([rng.randint(1, 5), rng.randint(2, 12), "k % 3 + 1"])
    start = ["s = 0;", "t = k;", "t0 = 100;", "f = 0.5;", "c = #black;"]
    return [
        f"width = {width}; height = {height}; area = width * height; all = 0;",
        "(array)out[a.width / 5 + 5, a.height / 2 + 3];",
        f"(box)[width, height]w@{ground} step [width, height + {int(rng.random() < 0.1)}] "
        + group(start + steps),
        "print(all);",
    ]


def interleaved(rng: Random) -> list[str]:
    uses = [
        "c = c * 2 + c.x;",
        "c = <1,0>c - <0,1>c;",
        "c = out[(c.x + 1) % 3, c.y - 1, c.z] / 2;",
        "if (c > 99) continue; c += k;",
        "all += int(c) * c.x;",
        "sum += c / 7.0;",
        "all = all / 2 + int(c); c = all;",
        "for (i = 0; i < k + c.x; i++) c += i;",
        "b[c.y, c.z].G = c;",
        "if (c.x == 1) b[c.y, c.z] = c;",
    ]
    first = rng.choice(["c.x ? a[c.y, c.z].G : a[c.y + 1, c.z].R", "a[c.y + c.x, c.z].B * gain"])
    return [
        f"(array)out[{rng.randint(1, 8)}, a.width, a.height];",
        "all = 0; sum = 0.0;",
        f"c@out {{ c = {first}; }}",
        *(f"c@out {{ {use} }}" for use in rng.sample(uses, rng.randint(0, 3))),
        "print(all, sum);",
    ]


def wholes(rng: Random) -> list[str]:
    def plane(depth: int) -> str:
        if depth <= 0:
            return rng.choice([f"{image}.{channel}" for image in "abf" for channel in "RGBAY"] + ["out"] * 4)
        forms = ["({p} + {p})", "({p} * gain - k)", "({p} > {p})", "({p} / 3)", "sqrt({p})", "min({p}, {p})"]
        return filled(rng.choice([*forms, "length(vec2({p}, {p}))", "{i}.G", "{i}.V"]), depth - 1)

    def image(depth: int) -> str:
        if depth <= 0:
            return rng.choice("abf")
        forms = ["({i} - {i})", "({i} * gain)", "abs({i} - #tomato)", "mix({i}, {i}, {p} / 200.0)", "(-{i})"]
        return filled(rng.choice([*forms, "max({i}, 20)", "({i} + {p})"]), depth - 1)

    def filled(form: str, depth: int) -> str:
        return re.sub(r"\{[ip]\}", lambda slot: (image if slot[0] == "{i}" else plane)(depth), form)

    steps = [
        *["f = {i};", "out = {p};", "b.G = {p};", "b.R += {p};"] * 2,
        "b = {i};",
        "b.A = {p};",
        "p@f { p = <1,-1>p * 3 - <0,1>p - 90; }",
        "(p, q)@(a, f) { p = q + <-1,0>q; }",
        "c@b.B { c = <1,0>c * 1.5 - <0,-1>c; }",
        "b.G[k, 1] = 300;",
        "f.border = -70;",
        "print(min({p}), max({i}), sum(int({p}) % 9));",
    ]
    chosen = (filled(rng.choice(steps), rng.randint(0, 2)) for _ in range(rng.randint(2, 6)))
    return ["(float image)f = a;", "(array)out[a];", *chosen, "b.B += f.R / 4;"]
