// RUN: tile-opt %s --tilegpu-attach-target=name=sm_100 --tilegpu-split-across-cluster \
// RUN:   --tilegpu-schedule --tilegpu-pair-products 2> %t | FileCheck %s
// RUN: tile-opt %s --tilegpu-attach-target=name=sm_80 --tilegpu-split-across-cluster \
// RUN:   | FileCheck %s --check-prefix=AMPERE --implicit-check-not=num_ctas

// AMPERE: @rows_then_pairs

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<128x128xf16>
!tall = tensor<256x128xf16>
!sums = tensor<256x128xf32>

// Each block has half the rows, and loads half of the right operand.
// CHECK-LABEL: @rows_then_pairs
// CHECK-SAME: num_ctas = 2
// CHECK-SAME: warp_roles
// CHECK: tilegpu.rank 0
// CHECK: tile.mma {{.*}} {paired} : tensor<128x128xf16>, tensor<128x64xf16> -> tensor<128x128xf32>
tile.kernel @rows_then_pairs(%a: !in, %out: !out, %n: i32)
    attributes {num_ctas = 2 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tall
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tall, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// What was one block is now two.
// CHECK-LABEL: @an_atomic_reaches_further
// CHECK-SAME: num_ctas = 2
// CHECK: tile.atomic add relaxed device
tile.kernel @an_atomic_reaches_further(%a: !in, %out: !out, %n: i32) attributes {num_ctas = 2 : i32} {
  %zeros = arith.constant dense<0.0> : !sums
  %x = tile.load %a[%n, %n] : !in[i32, i32] -> !tall
  %y = tile.load %a[%n, %n] : !in[i32, i32] -> !tile
  %sum = tile.mma %x, %y, %zeros : !tall, !tile -> !sums
  %old = tile.atomic add relaxed block %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @no_product
// CHECK-NOT: num_ctas
// CHECK-NOT: tilegpu.rank
tile.kernel @no_product(%a: !in, %n: i32) attributes {num_ctas = 2 : i32} {
  %zeros = arith.constant dense<0.0> : !tile
  tile.store %zeros, %a[%n, %n] : !tile, !in[i32, i32]
  tile.return
}
