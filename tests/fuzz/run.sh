#!/bin/sh
# Fuzzes one part of the language, or the .npy, .csv and .cube readers, under ASan and UBSan. Needs clang.
# Usage: tests/fuzz/run.sh lexer|parser|checker|xfrp|arrays [SECONDS]
set -eu
cd "$(dirname "$0")/../.."
target=${1:?usage: tests/fuzz/run.sh TARGET [SECONDS]}
folder=build/fuzz/$target
seconds=${2:-600}
mkdir -p "$folder/corpus"
if [ "$target" = arrays ]; then
    printf '0\223NUMPY\1\0\071\0{"descr": "<i2", "fortran_order": True, "shape": (2, 3)}\naabbccddeeff' >"$folder/corpus/npy"
    printf '1x,y\n1,2\n3.5,"4"\n' >"$folder/corpus/csv"
    printf '2LUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n' >"$folder/corpus/cube"
    # The digits 3 to 5 ask for the same formats with cells of 64 bits.
    for seed in 3:npy 4:csv 5:cube; do
        { printf %s "${seed%:*}" && tail -c +2 "$folder/corpus/${seed#*:}"; } >"$folder/corpus/wide_${seed#*:}"
    done
    set -- tests/fuzz/array_file.c rt/media/arrays/array_npy.c rt/media/arrays/array_c*.c \
        rt/media/arrays/cell_reader.c lang/base/encoding.c lang/base/text.c rt/error.c
else
    source=tests/fuzz/fuzz_$target.c
    seeds='*.vp'
    if [ "$target" = xfrp ]; then
        source=tests/fuzz/xfrp.c
        seeds='*.xfrp'
    fi
    find tests/lang tests/xfrp samples -name "$seeds" -exec cp {} "$folder/corpus" \;
    for text in lang/prelude/cuda/*.h lang/prelude/*.h lang/builtin.vp lang/std/*.vp; do
        python3 lang/embed.py "$text" "$folder/${text##*/}.c"
    done
    set -- "$source" lang/*.c lang/*/*.c lang/*/*/*.c "$folder"/*.c
fi
clang -O1 -g -D_GNU_SOURCE -I. -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "$@" -lm -o "$folder/fuzz"
# The sanitizers and the counters slow the compiler some 30 times, so a long sample takes it 10 seconds.
exec "$folder/fuzz" -max_total_time="$seconds" -timeout=60 -artifact_prefix="$folder/" "$folder/corpus"
