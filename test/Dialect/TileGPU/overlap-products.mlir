// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-overlap-products \
// RUN:   | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!out = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>

// CHECK-LABEL: @a_sum_stays_in_flight_round_the_loop
// CHECK:      tilegpu.prologue
// CHECK:      %[[END:.*]]:{{.*}} = scf.for
// CHECK:        %[[NEXT:.*]] = tilegpu.mma %
// CHECK-NEXT:   tilegpu.mma_wait reading({{.*}}) pending 1
// CHECK-NEXT:   tilegpu.tma_issue %{{.*}}[%arg{{.*}}] if %arg
// CHECK:        scf.yield %[[NEXT]],
// CHECK:      tilegpu.mma_wait %[[END]]#0 {{.*}} pending 0
tile.kernel @a_sum_stays_in_flight_round_the_loop(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_sum_is_waited_for_before_it_is_changed
// CHECK: %[[OLD:.*]] = tilegpu.mma_wait %arg{{.*}} pending 0
// CHECK: arith.negf %[[OLD]]
// CHECK: %[[NEXT:.*]] = tilegpu.mma %
// CHECK: scf.yield %[[NEXT]],
tile.kernel @a_sum_is_waited_for_before_it_is_changed(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %negated = arith.negf %acc : !sums
    %next = tile.mma %x, %y, %negated : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_sum_that_is_read_in_its_iteration_ends_there
// CHECK:      %[[NEXT:.*]] = tilegpu.mma %
// CHECK-NEXT: tilegpu.mma_wait %[[NEXT]] {{.*}} pending 0
tile.kernel @a_sum_that_is_read_in_its_iteration_ends_there(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    tile.store %next, %out[%k, %n] : !sums, !out[i32, i32]
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_sum_that_may_be_copied_is_not_left_in_flight
// CHECK:      %[[NEXT:.*]] = tilegpu.mma %
// CHECK-NEXT: tilegpu.mma_wait %[[NEXT]] {{.*}} pending 0
tile.kernel @a_sum_that_may_be_copied_is_not_left_in_flight(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %resets = arith.cmpi eq, %k, %one : i32
    %kept = arith.select %resets, %zeros, %acc : !sums
    %next = tile.mma %x, %y, %kept : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}

// CHECK-LABEL: @the_first_of_a_chain_starts_an_iteration_early
// CHECK: scf.if
// CHECK:   tilegpu.mma %
// CHECK: scf.for
// CHECK:   arith.truncf %arg
// CHECK:   %[[FIRST:.*]] = tilegpu.mma %
// CHECK:   %[[SECOND:.*]] = tilegpu.mma %
// CHECK:   tilegpu.mma_wait %[[FIRST]] {{.*}} pending 1
// CHECK:   scf.yield %[[SECOND]],
tile.kernel @the_first_of_a_chain_starts_an_iteration_early(%a: !in, %b: !in, %out: !out, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %q = tile.load %a[%n, %n] : !in[i32, i32] -> !tile
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %keys = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %scores = tile.mma %q, %keys, %zeros : !tile, !tile -> !sums
    %x = arith.truncf %scores : !sums to !tile
    %y = tile.load %b[%k, %n] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %y, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  tile.store %sum, %out[%n, %n] : !sums, !out[i32, i32]
  tile.return
}
