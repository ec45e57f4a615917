#!/bin/sh
# Fuzzes one part of the language under ASan and UBSan, starting from the tests and samples. Needs clang.
# Usage: tests/fuzz/run.sh lexer|parser|checker|xfrp [SECONDS]
set -eu
cd "$(dirname "$0")/../.."
target=${1:?usage: tests/fuzz/run.sh TARGET [SECONDS]}
folder=build/fuzz/$target
source=tests/fuzz/fuzz_$target.c
seeds='*.vp'
if [ "$target" = xfrp ]; then
    source=tests/fuzz/xfrp.c
    seeds='*.xfrp'
fi
mkdir -p "$folder/corpus"
find tests/lang tests/xfrp samples -name "$seeds" -exec cp {} "$folder/corpus" \;
for text in lang/prelude/*.h lang/prelude/*.vp; do
    python3 lang/embed.py "$text" "$folder/${text##*/}.c"
done
clang -O1 -g -D_GNU_SOURCE -I. -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
    "$source" lang/*.c lang/*/*.c "$folder"/*.c -lm -o "$folder/fuzz"
exec "$folder/fuzz" -max_total_time="${2:-600}" -timeout=10 -artifact_prefix="$folder/" "$folder/corpus"
