// RUN: tile-opt %s --tile-refine-subarrays | FileCheck %s

!pointer = !tile.array<i32, [], [], align = 16>
!halves = !tile.array<f16, [?, ?], [?, ?]>

// CHECK-LABEL: @a_subarray_learns_from_its_operands
// CHECK: -> !tile.array<f16, [?, ?*2], [?*2, 1], align = 8>
tile.kernel @a_subarray_learns_from_its_operands(
    %p: !pointer, %at: i64 {tile.divisor = 2 : i64}, %m: i32, %n: i32 {tile.divisor = 2 : i64}) {
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<8x8xf16>
  %0 = tile.subarray %p offset %at extents [%m, %n : i32, i32] strides [%n, %one : i32, i32] : !pointer -> !halves
  tile.store %zeros, %0[%m, %m] : tensor<8x8xf16>, !halves[i32, i32]
  tile.return
}
