// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v4 --tilecpu-fuse --tilecpu-pack-operands --tilecpu-trim-padding | tile-opt | FileCheck %s

!rows = !tile.array<f32, [?, ?], [?, 1]>
!row = tensor<1x1024xf32>
!floats = !tile.array<f32, [?, ?], [?, 1]>

// The sum reads one element of padding, which stands for the rest.
// CHECK-LABEL: @a_row_ends_with_its_data
// CHECK: %[[NEXT:.*]] = arith.addi %{{.*}}, %c1_i32
// CHECK: %[[END:.*]] = arith.minsi %[[NEXT]], %c1024_i32
// CHECK: tilecpu.trim %{{.*}} to[
// CHECK: %[[STORED:.*]] = tilecpu.buffer
// CHECK: %[[SUMMED:.*]] = tilecpu.trim %[[STORED]] to[%{{.*}}, %[[END]]]
// CHECK: tile.reduce %[[SUMMED]]
tile.kernel @a_row_ends_with_its_data(%a: !rows, %b: !rows) {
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

// CHECK-LABEL: @a_product_skips_what_is_not_stored
// CHECK: tilecpu.trim %{{.*}} to[%[[ROWS:[0-9]+]], %[[COLUMNS:[0-9]+]]] : tensor<64x128xf32>
// CHECK: scf.for
// CHECK: tilecpu.product {{.*}} to[%[[ROWS]], %[[COLUMNS]], %{{[0-9]+}}]
tile.kernel @a_product_skips_what_is_not_stored(%a: !floats, %b: !floats, %c: !floats, %i: i32, %j: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant dense<0.0> : tensor<64x128xf32>
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %none) -> tensor<64x128xf32> : i32 {
    %x = tile.load %a[%i, %k] padding(0.0 : f32) : !floats[i32, i32] -> tensor<64x256xf32>
    %w = tile.load %b[%k, %j] padding(0.0 : f32) : !floats[i32, i32] -> tensor<256x128xf32>
    %next = tile.mma %x, %w, %acc : tensor<64x256xf32>, tensor<256x128xf32> -> tensor<64x128xf32>
    scf.yield %next : tensor<64x128xf32>
  }
  tile.store %sum, %c[%i, %j] : tensor<64x128xf32>, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_product_of_all_elements_needs_them_all
// CHECK-NOT: tilecpu.trim
tile.kernel @a_product_of_all_elements_needs_them_all(%a: !rows, %b: !rows, %i: i32) {
  %t = tile.load %a[%i, %i] padding(2.0 : f32) : !rows[i32, i32] -> !row
  %all = tile.reduce %t over [1] : !row -> tensor<1x1xf32> {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    tile.yield %r : f32
  }
  tile.store %all, %b[%i, %i] : tensor<1x1xf32>, !rows[i32, i32]
  tile.return
}
