// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-overlap-products --tilegpu-assign-roles \
// RUN:   --tilegpu-form-channels --tilegpu-split-roles --tilegpu-take-turns | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<128x128xf16>
!sums = tensor<128x128xf32>

// CHECK-LABEL: @between_two_products
// CHECK: tilegpu.mma_wait
// CHECK: tilegpu.turn{{$}}
// CHECK-COUNT-2: arith.mulf
// CHECK: tilegpu.turn passes
// CHECK: tilegpu.mma
tile.kernel @between_two_products(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 8 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !tile
    %scores = tile.mma %x, %y, %zeros : !tile, !tile -> !sums
    %squares = arith.mulf %scores, %scores : !sums
    %cubes = arith.mulf %squares, %scores : !sums
    %weights = arith.truncf %cubes : !sums to !tile
    %next = tile.mma %weights, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @nothing_to_hide
// CHECK: tilegpu.roles
// CHECK-NOT: tilegpu.turn
tile.kernel @nothing_to_hide(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 8 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %a[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
