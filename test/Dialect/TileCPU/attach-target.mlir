// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not tile-opt %s --tilecpu-attach-target=name=sm_80 --split-input-file 2>&1 | FileCheck %s --check-prefix=GPU
// RUN: not tile-opt %s --tilecpu-pack-operands --split-input-file 2>&1 | FileCheck %s --check-prefix=NONE

// CHECK: tilecpu.target = #tilecpu.target<bits = 512, registers = 32, x86 = true>
// GPU: 'sm_80' is not a CPU target
// NONE: run tilecpu-attach-target first
tile.kernel @empty() {
  tile.return
}

// -----

tile.kernel @already_lowered() {
  %t = tile.iota : tensor<4xi32>
  // expected-error @+1 {{'tilecpu.buffer' is not supported in a kernel}}
  %stored = tilecpu.buffer %t "by hand" : tensor<4xi32>
  tile.return
}
