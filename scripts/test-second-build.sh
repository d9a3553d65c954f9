#!/usr/bin/env bash
# Builds the compiler again from a copy of its sources in another folder, and
# checks that it gives the keys and bytes that build/ does.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$root"
cp -r CMakeLists.txt cmake examples include lib tools "$scratch"
cmake -S "$scratch" -B "$scratch/build" -G Ninja --log-level=ERROR \
  -DTILEC_BUILD_PYTHON=OFF -DTILEC_BUILD_TESTS=OFF
cmake --build "$scratch/build" --target tile-compile

describe() {
  for target in cpu sm_80 gfx942; do
    TILEC_CACHE=off "$1/build/bin/tile-compile" "$1/examples/kernels.py" --target $target \
      --kernel 'matmul(float16[:,::1]@16, float16[:,::1]@16, float16[:,::1]@16, 64, 64, 32)' \
      -o "$scratch/out" --json | grep -o '"key":"[0-9a-f]*"' || return
    sha256sum <"$scratch/out"
  done
}
describe "$root" >"$scratch/first"
describe "$scratch" | diff "$scratch/first" -
echo "Both builds give the same keys and bytes"
