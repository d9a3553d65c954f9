// RUN: tile-opt %s --tile-unwrap-indices | FileCheck %s

!pointer = !tile.array<f32, [], []>
!flat = !tile.array<f32, [1], [1], index = 64>
!tile = tensor<16x16xf32>
!indices = tensor<16x16xi32>

// CHECK-LABEL: @rows_that_are_never_stored
// CHECK: tile.fail "{{.*}}is negative before its remainder
// CHECK-NOT: arith.rem
// CHECK: tile.gather {{.*}} mask(
tile.kernel @rows_that_are_never_stored(
    %p: !pointer, %number: i32, %m: i32, %n: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %zeros = arith.constant dense<0.0> : !tile
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !pointer -> !flat
  %length = arith.constant 16 : i32
  %origin = arith.muli %number, %length : i32
  %iota = tile.iota : tensor<16xi32>
  %first = tile.splat %origin : tensor<16xi32>
  %line = arith.addi %first, %iota : tensor<16xi32>
  %column = tile.reshape %line : tensor<16xi32> -> tensor<16x1xi32>
  %i = tile.broadcast %column : tensor<16x1xi32> -> !indices
  %ms = tile.splat %m : !indices
  %ns = tile.splat %n : !indices
  %rows = arith.remsi %i, %ms : !indices
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !tile : i32 {
    %t = tile.gather %flat[%rows] padding(%zeros : !tile) unchecked : !flat[!indices] -> !tile
    %next = tile.mma %t, %zeros, %acc : !tile, !tile -> !tile
    scf.yield %next : !tile
  }
  %mask = arith.cmpi slt, %i, %ms : !indices
  tile.scatter %sum, %flat[%i] mask(%mask : tensor<16x16xi1>) unchecked : !tile, !flat[!indices]
  tile.return
}

// CHECK-LABEL: @rows_that_may_be_stored
// CHECK: arith.remui
tile.kernel @rows_that_may_be_stored(
    %p: !pointer, %number: i32, %m: i32, %n: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %zeros = arith.constant dense<0.0> : !tile
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !pointer -> !flat
  %length = arith.constant 16 : i32
  %origin = arith.muli %number, %length : i32
  %iota = tile.iota : tensor<16xi32>
  %first = tile.splat %origin : tensor<16xi32>
  %line = arith.addi %first, %iota : tensor<16xi32>
  %column = tile.reshape %line : tensor<16xi32> -> tensor<16x1xi32>
  %i = tile.broadcast %column : tensor<16x1xi32> -> !indices
  %ms = tile.splat %m : !indices
  %ns = tile.splat %n : !indices
  %rows = arith.remsi %i, %ms : !indices
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !tile : i32 {
    %t = tile.gather %flat[%rows] padding(%zeros : !tile) unchecked : !flat[!indices] -> !tile
    %next = tile.mma %t, %zeros, %acc : !tile, !tile -> !tile
    scf.yield %next : !tile
  }
  %mask = arith.cmpi slt, %i, %ns : !indices
  tile.scatter %sum, %flat[%i] mask(%mask : tensor<16x16xi1>) unchecked : !tile, !flat[!indices]
  tile.return
}

// CHECK-LABEL: @rows_that_are_summed
// CHECK: arith.remui
tile.kernel @rows_that_are_summed(
    %p: !pointer, %number: i32, %m: i32, %n: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %zeros = arith.constant dense<0.0> : !tile
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !pointer -> !flat
  %length = arith.constant 16 : i32
  %origin = arith.muli %number, %length : i32
  %iota = tile.iota : tensor<16xi32>
  %first = tile.splat %origin : tensor<16xi32>
  %line = arith.addi %first, %iota : tensor<16xi32>
  %column = tile.reshape %line : tensor<16xi32> -> tensor<16x1xi32>
  %i = tile.broadcast %column : tensor<16x1xi32> -> !indices
  %ms = tile.splat %m : !indices
  %ns = tile.splat %n : !indices
  %rows = arith.remsi %i, %ms : !indices
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> !tile : i32 {
    %t = tile.gather %flat[%rows] padding(%zeros : !tile) unchecked : !flat[!indices] -> !tile
    %next = tile.mma %zeros, %t, %acc : !tile, !tile -> !tile
    scf.yield %next : !tile
  }
  %mask = arith.cmpi slt, %i, %ms : !indices
  tile.scatter %sum, %flat[%i] mask(%mask : tensor<16x16xi1>) unchecked : !tile, !flat[!indices]
  tile.return
}
