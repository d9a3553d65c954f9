// RUN: tile-opt %s --tilecpu-combine-atomics | tile-opt | FileCheck %s

!ints = !tile.array<i32, [?], [1]>
!floats = !tile.array<f32, [?], [1]>

// CHECK-LABEL: @counts
// CHECK: tilecpu.combined
tile.kernel @counts(%a: !ints, %b: !ints, %i: i32) {
  %ones = arith.constant dense<1> : tensor<64xi32>
  %places = tile.load %b[%i] : !ints[i32] -> tensor<64xi32>
  %old = tile.atomic add acq_rel device %ones, %a[%places] : tensor<64xi32>, !ints[tensor<64xi32>]
  tile.return
}

// CHECK-LABEL: @the_counts_are_read
// CHECK-NOT: tilecpu.combined
tile.kernel @the_counts_are_read(%a: !ints, %b: !ints, %i: i32) {
  %ones = arith.constant dense<1> : tensor<64xi32>
  %places = tile.load %a[%i] : !ints[i32] -> tensor<64xi32>
  %old = tile.atomic add acq_rel device %ones, %a[%places] : tensor<64xi32>, !ints[tensor<64xi32>]
  tile.return
}

// CHECK-LABEL: @floats_would_round_differently
// CHECK-NOT: tilecpu.combined
tile.kernel @floats_would_round_differently(%a: !floats, %b: !ints, %i: i32) {
  %ones = arith.constant dense<1.0> : tensor<64xf32>
  %places = tile.load %b[%i] : !ints[i32] -> tensor<64xi32>
  %old = tile.atomic add acq_rel device %ones, %a[%places] : tensor<64xf32>, !floats[tensor<64xi32>]
  tile.return
}
