// RUN: tile-opt %s --tile-carry-scalars | FileCheck %s

!numbers = !tile.array<i32, [?], [1]>

// CHECK-LABEL: @indices_that_grow_by_a_scalar
// CHECK: %[[IOTA:.*]] = tile.iota
// CHECK: scf.for {{.*}} iter_args(%[[OFFSET:[^ ]*]] = %c0{{[^,]*}}) -> (i32)
// CHECK:   %[[SPLAT:.*]] = tile.splat %[[OFFSET]]
// CHECK:   %[[INDICES:.*]] = arith.addi %[[IOTA]], %[[SPLAT]]
// CHECK:   tile.store %[[INDICES]]
// CHECK:   arith.addi %[[OFFSET]], %arg1 : i32
tile.kernel @indices_that_grow_by_a_scalar(%a: !numbers, %n: i32) {
  %iota = tile.iota : tensor<16xi32>
  %step = tile.splat %n : tensor<16xi32>
  %end = scf.for %k = %n to %n step %n iter_args(%i = %iota) -> tensor<16xi32> : i32 {
    tile.store %i, %a[%k] : tensor<16xi32>, !numbers[i32]
    %next = arith.addi %i, %step : tensor<16xi32>
    scf.yield %next : tensor<16xi32>
  }
  tile.return
}

// CHECK-LABEL: @indices_that_grow_by_a_tile
// CHECK: scf.for {{.*}} -> (tensor<16xi32>)
tile.kernel @indices_that_grow_by_a_tile(%a: !numbers, %n: i32) {
  %iota = tile.iota : tensor<16xi32>
  %end = scf.for %k = %n to %n step %n iter_args(%i = %iota) -> tensor<16xi32> : i32 {
    tile.store %i, %a[%k] : tensor<16xi32>, !numbers[i32]
    %next = arith.addi %i, %iota : tensor<16xi32>
    scf.yield %next : tensor<16xi32>
  }
  tile.return
}

// CHECK-LABEL: @offsets_that_grow_twice_in_an_inner_loop
// CHECK: scf.for {{.*}} -> (i64)
// CHECK: scf.for {{.*}} -> (i64)
tile.kernel @offsets_that_grow_twice_in_an_inner_loop(%n: i32) {
  %iota = tile.iota : tensor<16xi32>
  %first = arith.extsi %iota : tensor<16xi32> to tensor<16xi64>
  %splat = tile.splat %n : tensor<16xi32>
  %step = arith.extsi %splat : tensor<16xi32> to tensor<16xi64>
  %end = scf.for %j = %n to %n step %n iter_args(%outer = %first) -> tensor<16xi64> : i32 {
    %last = scf.for %k = %n to %n step %n iter_args(%i = %outer) -> tensor<16xi64> : i32 {
      %once = arith.addi %i, %step : tensor<16xi64>
      %twice = arith.addi %step, %once : tensor<16xi64>
      scf.yield %twice : tensor<16xi64>
    }
    scf.yield %last : tensor<16xi64>
  }
  tile.probe 1(%end : tensor<16xi64>)
  tile.return
}
