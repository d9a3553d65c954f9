// RUN: tile-opt %s --tilegpu-attach-target=name=sm_100 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-place-in-tensor-memory --mlir-print-local-scope \
// RUN:   | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<128x128xf16>
!sums = tensor<128x128xf32>

// The first product overwrites the sums, and zeros stand in if there is none.
// CHECK-LABEL: @sums_stay_round_a_loop
// CHECK: %[[SUMS:.*]] = tilegpu.alloc {{.*}} inTensorMemory = true
// CHECK-NOT: tilegpu.write
// CHECK: %[[RAN:.*]] = scf.for {{.*}} iter_args(%[[ADDS:.*]] = %false
// CHECK-NOT: tilegpu.read
// CHECK: tilegpu.tensor_mma %{{.*}}, %[[SUMS]] if %[[ADDS]]
// CHECK: scf.if %[[RAN]]
// CHECK-NEXT: tilegpu.read %[[SUMS]]
tile.kernel @sums_stay_round_a_loop(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32, warp_roles} {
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

// CHECK-LABEL: @and_through_a_branch
// CHECK: scf.for
// CHECK-NOT: tilegpu.read
// CHECK: scf.if
// CHECK-NOT: tilegpu.write
// CHECK: tilegpu.tensor_mma
// CHECK: tilegpu.read
// CHECK-NOT: tilegpu.tensor_mma
tile.kernel @and_through_a_branch(%a: !in, %out: !out, %n: i32, %wanted: i1)
    attributes {num_warps = 4 : i32, warp_roles} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %next = scf.if %wanted -> !sums {
      %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
      %more = tile.mma %x, %x, %acc : !tile, !tile -> !sums
      scf.yield %more : !sums
    } else {
      scf.yield %acc : !sums
    }
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_computed_operand_goes_there_too
// CHECK: tilegpu.tensor_mma %{{.*}}, %[[SCORES:[^ ]*]] if %false
// CHECK: tilegpu.read %[[SCORES]]
// CHECK: %[[WEIGHTS:.*]] = arith.truncf
// CHECK: tilegpu.write %[[WEIGHTS]], %[[LEFT:[^ ]*]] : {{.*}} inTensorMemory = true
// CHECK: tilegpu.tensor_mma %[[LEFT]],
tile.kernel @a_computed_operand_goes_there_too(%a: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32, warp_roles} {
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
