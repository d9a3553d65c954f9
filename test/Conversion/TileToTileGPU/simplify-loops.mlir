// RUN: tile-opt %s --tilegpu-simplify-loops | FileCheck %s

!array = !tile.array<f32, [?, ?], [?, 1]>
!tile = tensor<16x16xf32>

// CHECK-LABEL: @a_while_that_counts
// CHECK: %[[END:.*]]:2 = scf.for %[[K:.*]] = %arg1 to %arg2 step %c1
// CHECK:   tile.load %arg0[%[[K]], %[[K]]]
// CHECK: tile.store %[[END]]#1, %arg0[%[[END]]#0,
tile.kernel @a_while_that_counts(%a: !array, %first: i32, %n: i32) {
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !tile
  %end:2 = scf.while (%k = %first, %acc = %zeros) : (i32, !tile) -> (i32, !tile) {
    %more = arith.cmpi slt, %k, %n : i32
    scf.condition(%more) %k, %acc : i32, !tile
  } do {
  ^bb0(%k: i32, %acc: !tile):
    %t = tile.load %a[%k, %k] : !array[i32, i32] -> !tile
    %sum = tile.mma %t, %t, %acc : !tile, !tile -> !tile
    %next = arith.addi %k, %one : i32
    scf.yield %next, %sum : i32, !tile
  }
  tile.store %end#1, %a[%end#0, %n] : !tile, !array[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_step_that_may_not_be_positive
// CHECK: scf.while
tile.kernel @a_step_that_may_not_be_positive(%a: !array, %step: i32, %n: i32) {
  %end = scf.while (%k = %step) : (i32) -> i32 {
    %more = arith.cmpi slt, %k, %n : i32
    scf.condition(%more) %k : i32
  } do {
  ^bb0(%k: i32):
    %t = tile.load %a[%k, %k] : !array[i32, i32] -> !tile
    %sum = tile.mma %t, %t, %t : !tile, !tile -> !tile
    tile.store %sum, %a[%k, %k] : !tile, !array[i32, i32]
    %next = arith.addi %k, %step : i32
    scf.yield %next : i32
  }
  tile.return
}
