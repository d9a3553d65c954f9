// RUN: tile-opt %s --tile-cleanup | tile-opt | FileCheck %s

!vector = !tile.array<i32, [?*8], [1], align = 16>

// CHECK-LABEL: @views_cancel
// CHECK-SAME: !tile.array<i32, [?*8], [1], align = 16>
// CHECK: %[[IOTA:.*]] = tile.iota
// CHECK-NEXT: tile.store %[[IOTA]]
tile.kernel @views_cancel(%a: !vector, %i: i32) {
  %0 = tile.iota : tensor<8xi32>
  %1 = tile.reshape %0 : tensor<8xi32> -> tensor<2x4xi32>
  %2 = tile.permute %1, [1, 0] : tensor<2x4xi32> -> tensor<4x2xi32>
  %3 = tile.permute %2, [1, 0] : tensor<4x2xi32> -> tensor<2x4xi32>
  %4 = tile.reshape %3 : tensor<2x4xi32> -> tensor<8xi32>
  tile.store %4, %a[%i] : tensor<8xi32>, !vector[i32]
  tile.return
}

// CHECK-LABEL: @no_load_is_reused_across_a_barrier
// CHECK: tile.load
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.load
tile.kernel @no_load_is_reused_across_a_barrier(%a: !vector, %i: i32) {
  %0 = tile.load %a[%i] : !vector[i32] -> tensor<8xi32>
  tile.barrier
  %1 = tile.load %a[%i] : !vector[i32] -> tensor<8xi32>
  %2 = arith.addi %0, %1 : tensor<8xi32>
  tile.store %2, %a[%i] : tensor<8xi32>, !vector[i32]
  tile.return
}

// CHECK-LABEL: @only_pure_assembly_is_dropped
// CHECK-NEXT: tile.inline_ptx "kept"
// CHECK-NEXT: tile.return
tile.kernel @only_pure_assembly_is_dropped() {
  %0 = tile.inline_ptx "dropped" "=r" pack 1 pure () : () -> i32
  %1 = tile.inline_ptx "kept" "=r" pack 1 () : () -> i32
  tile.return
}

// CHECK-LABEL: @no_fusion
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
tile.kernel @no_fusion(%x: f32, %y: f32) attributes {no_fusion} {
  %0 = arith.mulf %x, %x : f32
  %1 = arith.addf %0, %y : f32
  tile.probe 1(%1 : f32)
  tile.return
}
