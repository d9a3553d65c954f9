#!/usr/bin/env bash
# Usage: write-reference.sh FOLDER
#
# Writes a page for each dialect, with its operations and passes, from their definitions.
set -euo pipefail
folder=$(realpath -m "$1")
cd "$(dirname "$0")/../include/tilec"
llvm=/usr/lib/llvm-22

generate() { "$llvm/bin/mlir-tblgen" -I .. -I "$llvm/include" "$@"; }

page() {
  local name=$1 dialect=$2 passes
  shift 2
  {
    printf 'include "tilec/%s"\n' "$dialect"/*Ops.td | generate -gen-dialect-doc -dialect="$name"
    printf '\n## Passes\n'
    for passes in "$dialect" "$@"; do generate -gen-pass-doc "$passes/Passes.td"; done
  } | grep -v '^\[TOC\]$' | cat --squeeze-blank > "$folder/$name.md"
}

mkdir -p "$folder"
page tile Dialect/Tile
page tilecpu Dialect/TileCPU
page tilegpu Dialect/TileGPU Conversion/TileToTileGPU
