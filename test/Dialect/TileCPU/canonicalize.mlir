// RUN: tile-opt %s --tilecpu-canonicalize | FileCheck %s

!pairs = !tile.array<i32, [?, ?], [?, 1]>
!line = !tile.array<i32, [?], [1]>
!halves = !tile.array<f16, [?, ?], [?, 1]>

// CHECK-LABEL: @a_concatenation_is_an_interleaving
// CHECK: tilecpu.interleave %{{.*}}, %{{.*}} along 1 : tensor<64x1xi32> -> tensor<64x2xi32>
// CHECK-NOT: arith.select
tile.kernel @a_concatenation_is_an_interleaving(%a: !pairs, %i: i32) {
  %x = tile.load %a[%i, %i] : !pairs[i32, i32] -> tensor<64x1xi32>
  %y = arith.addi %x, %x : tensor<64x1xi32>
  %zero = arith.constant dense<0> : tensor<2xi32>
  %iota = tile.iota : tensor<2xi32>
  %first = arith.cmpi eq, %iota, %zero : tensor<2xi32>
  %row = tile.reshape %first : tensor<2xi1> -> tensor<1x2xi1>
  %mask = tile.broadcast %row : tensor<1x2xi1> -> tensor<64x2xi1>
  %xs = tile.broadcast %x : tensor<64x1xi32> -> tensor<64x2xi32>
  %ys = tile.broadcast %y : tensor<64x1xi32> -> tensor<64x2xi32>
  %both = arith.select %mask, %xs, %ys : tensor<64x2xi1>, tensor<64x2xi32>
  tile.store %both, %a[%i, %i] : tensor<64x2xi32>, !pairs[i32, i32]
  tile.return
}

// CHECK-LABEL: @only_a_run_that_cannot_wrap_has_bounds
// CHECK: %[[BOUNDS:.*]] = tilecpu.bounds
// CHECK: %[[TEST:.*]] = arith.cmpi slt, {{.*}} : tensor<64xi32>
// CHECK: arith.andi %[[BOUNDS]], %[[TEST]]
tile.kernel @only_a_run_that_cannot_wrap_has_bounds(%a: !line, %n: i32, %start: i32) {
  %iota = tile.iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %starts = tile.splat %start : tensor<64xi32>
  %shifted = arith.addi %starts, %iota : tensor<64xi32>
  %plain = arith.cmpi slt, %iota, %ns : tensor<64xi32>
  %wraps = arith.cmpi slt, %shifted, %ns : tensor<64xi32>
  %mask = arith.andi %plain, %wraps : tensor<64xi1>
  %t = arith.extui %mask : tensor<64xi1> to tensor<64xi32>
  tile.store %t, %a[%n] : tensor<64xi32>, !line[i32]
  tile.return
}

// CHECK-LABEL: @sums_are_not_float16
// CHECK: tile.mma {{.*}} -> tensor<16x16xf32>
// CHECK: arith.truncf
tile.kernel @sums_are_not_float16(%a: !halves, %i: i32) {
  %t = tile.load %a[%i, %i] : !halves[i32, i32] -> tensor<16x16xf16>
  %sum = tile.mma %t, %t, %t : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf16>
  tile.store %sum, %a[%i, %i] : tensor<16x16xf16>, !halves[i32, i32]
  tile.return
}
