// RUN: tile-opt %s --tile-simplify-division | FileCheck %s

!vector = !tile.array<i32, [?*8], [1], align = 16>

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
