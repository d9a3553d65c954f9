// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v3 --tilecpu-fuse --tilecpu-pack-operands --tilecpu-schedule-packs \
// RUN:   --tilecpu-allocate-arena | tile-opt | FileCheck %s

!floats = !tile.array<f32, [?, ?], [?, 1]>
!left = tensor<128x32xf32>
!right = tensor<32x128xf32>
!sums = tensor<128x128xf32>

// The sums, the right operand and 16 rows of the left come before the keys.
// CHECK-LABEL: @the_next_block_has_the_same_columns
// CHECK: tilecpu.pack {{.*}} panel 16 kept in %{{.*}} of 256 if %{{.*}} by [%{{[0-9]+}}, %{{[0-9]+}}]
// CHECK-SAME: array<i64: 65536, 83968, 88128>
// CHECK-NEXT: tilecpu.pack {{.*}} panel 32 {tilecpu.joined
// CHECK-NEXT: tilecpu.product
tile.kernel @the_next_block_has_the_same_columns(%a: !floats, %b: !floats, %c: !floats, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : !sums
  %i = tile.block_id 0
  %j = tile.block_id 1
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> !sums : i32 {
    %x = tile.load %a[%i, %k] : !floats[i32, i32] -> !left
    %w = tile.load %b[%k, %j] : !floats[i32, i32] -> !right
    %next = tile.mma %x, %w, %acc : !left, !right -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %c[%i, %j] : !sums, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @the_next_block_has_other_columns
// CHECK-NOT: kept
// CHECK: tilecpu.joined
tile.kernel @the_next_block_has_other_columns(%a: !floats, %b: !floats, %c: !floats, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : !sums
  %i = tile.block_id 1
  %j = tile.block_id 0
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> !sums : i32 {
    %x = tile.load %a[%i, %k] : !floats[i32, i32] -> !left
    %w = tile.load %b[%k, %j] : !floats[i32, i32] -> !right
    %next = tile.mma %x, %w, %acc : !left, !right -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %c[%i, %j] : !sums, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @the_weights_are_written
// CHECK-NOT: kept
tile.kernel @the_weights_are_written(%a: !floats, %b: !floats, %c: !floats, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : !sums
  %i = tile.block_id 0
  %j = tile.block_id 1
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> !sums : i32 {
    %x = tile.load %a[%i, %k] : !floats[i32, i32] -> !left
    %w = tile.load %b[%k, %j] : !floats[i32, i32] -> !right
    %next = tile.mma %x, %w, %acc : !left, !right -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %b[%i, %j] : !sums, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @no_loop_and_a_transposed_left_operand
// CHECK-NOT: tilecpu.joined
// CHECK: kept in %{{.*}} of 1 if %true by []
// CHECK-NOT: tilecpu.joined
tile.kernel @no_loop_and_a_transposed_left_operand(%a: !floats, %b: !floats, %c: !floats, %j: i32) {
  %none = arith.constant dense<0.0> : !sums
  %i = tile.block_id 0
  %t = tile.load %a[%j, %i] : !floats[i32, i32] -> !right
  %x = tile.permute %t, [1, 0] : !right -> !left
  %w = tile.load %b[%j, %j] : !floats[i32, i32] -> !right
  %sum = tile.mma %x, %w, %none : !left, !right -> !sums
  tile.store %sum, %c[%i, %j] : !sums, !floats[i32, i32]
  tile.return
}
