// RUN: tile-opt %s --tile-pipeline=cpu | tile-opt | FileCheck %s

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

// CHECK-LABEL: @only_signed_division_is_corrected
// CHECK: arith.divui
// CHECK: arith.floordivsi
tile.kernel @only_signed_division_is_corrected(%a: !vector, %unknown: i32) {
  %block = tile.block_id 0
  %extent = tile.extent %a, 0 : !vector
  %0 = arith.floordivsi %block, %extent : i32
  %1 = arith.floordivsi %0, %unknown : i32
  %2 = tile.iota : tensor<8xi32>
  tile.store %2, %a[%1] : tensor<8xi32>, !vector[i32]
  tile.return
}
