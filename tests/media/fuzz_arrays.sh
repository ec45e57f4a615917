#!/bin/sh
# Fuzzes the .npy, .csv and .cube readers under ASan and UBSan. Needs clang.
# Usage: tests/media/fuzz_arrays.sh [SECONDS]
set -eu
cd "$(dirname "$0")/../.."
folder=build/fuzz/array_file
mkdir -p "$folder/corpus"
printf '0\223NUMPY\1\0\071\0{"descr": "<i2", "fortran_order": True, "shape": (2, 3)}\naabbccddeeff' >"$folder/corpus/npy"
printf '1x,y\n1,2\n3.5,"4"\n' >"$folder/corpus/csv"
printf '2LUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n' >"$folder/corpus/cube"
clang -O1 -g -D_GNU_SOURCE -I. -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    tests/fuzz/array_file.c rt/media/array_npy.c rt/media/array_text.c rt/error.c -o "$folder/fuzz"
exec "$folder/fuzz" -max_total_time="${1:-600}" -timeout=10 -artifact_prefix="$folder/" "$folder/corpus"
