// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --tilecpu-fuse --tilecpu-pack-operands --tilecpu-trim-padding \
// RUN:   --tilecpu-plan-caching | tile-opt | FileCheck %s

!rows = !tile.array<f32, [?, ?], [?, 1]>
!row = tensor<1x1024xf32>
!floats = !tile.array<f32, [?, ?], [?, 1]>

// CHECK-LABEL: @the_last_reader_fetches_the_next_row
// CHECK: %[[ROW:.*]] = tile.load
// CHECK: tile.reduce
// CHECK: tilecpu.prefetch %[[ROW]] ahead
// CHECK-NEXT: tile.store {{.*}} {tilecpu.nontemporal}
tile.kernel @the_last_reader_fetches_the_next_row(%a: !rows, %b: !rows) {
  %zero = arith.constant 0 : i32
  %i = tile.block_id 0
  %t = tile.load %a[%i, %zero] padding(0.0 : f32) : !rows[i32, i32] -> !row
  %e = math.exp %t : !row
  %sum = tile.reduce %e over [1] : !row -> tensor<1x1xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    tile.yield %r : f32
  }
  %sums = tile.broadcast %sum : tensor<1x1xf32> -> !row
  %share = arith.divf %e, %sums : !row
  %out = arith.mulf %share, %t : !row
  tile.store %out, %b[%i, %zero] : !row, !rows[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_product_fetches_both_operands
// CHECK: %[[X:.*]] = tile.load
// CHECK: %[[W:.*]] = tile.load
// CHECK: tilecpu.prefetch %[[X]] ahead
// CHECK-NEXT: tilecpu.prefetch %[[W]] ahead
// CHECK-NEXT: tilecpu.product
tile.kernel @a_product_fetches_both_operands(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : tensor<128x128xf32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<128x128xf32> : i32 {
    %x = tile.load %a[%i, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<128x32xf32>
    %w = tile.load %b[%k, %j] padding(0.0 : f32) : !floats[i32, i32] -> tensor<32x128xf32>
    %next = tile.mma %x, %w, %acc : tensor<128x32xf32>, tensor<32x128xf32> -> tensor<128x128xf32>
    scf.yield %next : tensor<128x128xf32>
  }
  tile.store %sum, %c[%i, %j] : tensor<128x128xf32>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @what_is_read_stays_in_the_cache
// CHECK-NOT: nontemporal
tile.kernel @what_is_read_stays_in_the_cache(%a: !rows, %i: i32) {
  %t = tile.load %a[%i, %i] : !rows[i32, i32] -> !row
  %twice = arith.addf %t, %t : !row
  tile.store %twice, %a[%i, %i] : !row, !rows[i32, i32]
  tile.return
}
