#!/bin/sh
# Fuzzes one part of the language under ASan and UBSan, starting from the language tests. Needs clang.
# Usage: tests/fuzz/run.sh lexer|parser [SECONDS]
set -eu
cd "$(dirname "$0")/../.."
target=${1:?usage: tests/fuzz/run.sh TARGET [SECONDS]}
folder=build/fuzz/$target
mkdir -p "$folder/corpus"
find tests/lang -name '*.vp' -exec cp {} "$folder/corpus" \;
clang -O1 -g -D_GNU_SOURCE -I. -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "tests/fuzz/fuzz_$target.c" lang/base/*.c lang/syntax/*.c -o "$folder/fuzz"
exec "$folder/fuzz" -max_total_time="${2:-600}" -timeout=10 -artifact_prefix="$folder/" "$folder/corpus"
