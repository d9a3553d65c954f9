// RUN: tile-opt %s --tilecpu-fuse | tile-opt | FileCheck %s

!rows = !tile.array<f32, [?, ?], [?, 1]>
!row = tensor<1x1024xf32>

// CHECK-LABEL: @what_is_costly_is_stored_as_it_is_reduced
// CHECK: %[[E:.*]] = math.exp
// CHECK-NEXT: %[[STORED:.*]] = tilecpu.buffer %[[E]] "reused" {tilecpu.joined}
// CHECK-NEXT: tile.reduce %[[STORED]]
// CHECK-NOT: tilecpu.buffer
tile.kernel @what_is_costly_is_stored_as_it_is_reduced(%a: !rows, %b: !rows) {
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

// CHECK-LABEL: @a_load_comes_before_a_store_to_its_array
// CHECK: tilecpu.buffer %{{.*}} "overwritten before its last use"
tile.kernel @a_load_comes_before_a_store_to_its_array(%a: !rows, %i: i32, %j: i32) {
  %t = tile.load %a[%i, %i] : !rows[i32, i32] -> !row
  tile.store %t, %a[%j, %j] : !row, !rows[i32, i32]
  tile.return
}

// CHECK-LABEL: @neighbouring_stores_share_a_nest
// CHECK: tile.store {{.*}} {tilecpu.joined}
// CHECK-NEXT: tile.store
tile.kernel @neighbouring_stores_share_a_nest(%a: !rows, %b: !rows, %c: !rows, %i: i32) {
  %t = tile.load %a[%i, %i] : !rows[i32, i32] -> !row
  %twice = arith.addf %t, %t : !row
  tile.store %twice, %b[%i, %i] : !row, !rows[i32, i32]
  %square = arith.mulf %t, %t : !row
  tile.store %square, %c[%i, %i] : !row, !rows[i32, i32]
  tile.return
}
