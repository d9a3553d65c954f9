// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --convert-tile-to-tilegpu \
// RUN:   --tilegpu-pipeline-loads --tilegpu-store-by-tma \
// RUN:   | FileCheck %s

!in = !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
!ragged = !tile.array<f16, [?, ?*4], [?*8, 1], align = 16>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>

// CHECK-LABEL: @the_last_store
// CHECK: tilegpu.mbarrier_inval
// CHECK: tilegpu.write %{{.*}}, %[[BUFFER:.*]] :
// CHECK-NEXT: tilegpu.tma_store %[[BUFFER]] to %arg1
// CHECK-NEXT: tile.return
tile.kernel @the_last_store(%a: !in, %out: !in, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %x, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  %halves = arith.truncf %sum : !sums to !tile
  tile.store %halves, %out[%n, %n] : !tile, !in[i32, i32]
  tile.return
}

// CHECK-LABEL: @forbidden_by_a_hint
// CHECK-NOT: tilegpu.tma_store
tile.kernel @forbidden_by_a_hint(%a: !in, %out: !in, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %x, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  %halves = arith.truncf %sum : !sums to !tile
  tile.store %halves, %out[%n, %n] {no_bulk} : !tile, !in[i32, i32]
  tile.return
}

// CHECK-LABEL: @rows_that_end_within_16_bytes
// CHECK-NOT: tilegpu.tma_store
tile.kernel @rows_that_end_within_16_bytes(%a: !in, %out: !ragged, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %x, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  %halves = arith.truncf %sum : !sums to !tile
  tile.store %halves, %out[%n, %n] : !tile, !ragged[i32, i32]
  tile.return
}

// CHECK-LABEL: @an_array_that_is_read_again
// CHECK-NOT: tilegpu.tma_store
tile.kernel @an_array_that_is_read_again(%a: !in, %out: !in, %n: i32)
    attributes {num_warps = 4 : i32} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %x = tile.load %a[%n, %k] : !in[i32, i32] -> !tile
    %next = tile.mma %x, %x, %acc : !tile, !tile -> !sums
    scf.yield %next : !sums
  }
  %halves = arith.truncf %sum : !sums to !tile
  tile.store %halves, %out[%n, %n] : !tile, !in[i32, i32]
  %again = tile.load %out[%n, %n] : !in[i32, i32] -> !tile
  tile.store %again, %out[%n, %one] : !tile, !in[i32, i32]
  tile.return
}
