// RUN: tile-opt %s --pass-pipeline='builtin.module(tile.kernel(tile-fuse-multiply-add))' | FileCheck %s

!array = !tile.array<f32, [?], [1]>
!row = tensor<8xf32>
!square = tensor<16x16xf32>

// CHECK-LABEL: @each_sign
// CHECK-SAME: %[[A:[^:]*]]: f32, %[[B:[^:]*]]: f32, %[[C:[^:]*]]: f32
// CHECK-NEXT: math.fma %[[A]], %[[B]], %[[C]]
// CHECK-NEXT: %[[MINUS_C:.*]] = arith.negf %[[C]]
// CHECK-NEXT: math.fma %[[A]], %[[B]], %[[MINUS_C]]
// CHECK-NEXT: %[[MINUS_A:.*]] = arith.negf %[[A]]
// CHECK-NEXT: math.fma %[[MINUS_A]], %[[B]], %[[C]]
tile.kernel @each_sign(%a: f32, %b: f32, %c: f32) {
  %0 = arith.mulf %a, %b : f32
  %1 = arith.addf %c, %0 : f32
  %2 = arith.mulf %a, %b : f32
  %3 = arith.subf %2, %c : f32
  %4 = arith.mulf %a, %b : f32
  %5 = arith.subf %c, %4 : f32
  tile.return
}

// CHECK-LABEL: @second_use
// CHECK-NOT: math.fma
tile.kernel @second_use(%a: f32, %b: f32, %c: f32) {
  %0 = arith.mulf %a, %b : f32
  %1 = arith.subf %0, %c : f32
  %2 = arith.maxnumf %0, %c : f32
  tile.return
}

// CHECK-LABEL: @two_products
// CHECK-NOT: math.fma
tile.kernel @two_products(%a: f32, %b: f32, %c: f32, %d: f32) {
  %0 = arith.mulf %a, %b : f32
  %1 = arith.mulf %c, %d : f32
  %2 = arith.subf %0, %1 : f32
  tile.return
}

// CHECK-LABEL: @halves
// CHECK-NOT: math.fma
tile.kernel @halves(%a: f16, %b: f16, %c: f16) {
  %0 = arith.mulf %a, %b : f16
  %1 = arith.addf %0, %c : f16
  tile.return
}

// CHECK-LABEL: @maximum_from_an_earlier_loop
// CHECK-NOT: math.fma
tile.kernel @maximum_from_an_earlier_loop(%x: !array, %scale: f32, %least: f32, %i: i32, %n: i32) {
  %scales = tile.splat %scale : !row
  %start = tile.splat %least : !row
  %peak = scf.for %j = %i to %n step %n iter_args(%so_far = %start) -> !row : i32 {
    %t = tile.load %x[%j] : !array[i32] -> !row
    %scaled = arith.mulf %t, %scales : !row
    %next = arith.maxnumf %so_far, %scaled : !row
    scf.yield %next : !row
  }
  %0 = tile.load %x[%i] : !array[i32] -> !row
  %1 = arith.mulf %0, %scales : !row
  %2 = arith.subf %1, %peak : !row
  tile.return
}

// CHECK-LABEL: @multiple_of_a_matrix_product
// CHECK-NOT: math.fma
tile.kernel @multiple_of_a_matrix_product(%a: f32, %scale: f32, %peak: f32) {
  %0 = tile.splat %a : !square
  %scores = tile.mma %0, %0, %0 : !square, !square -> !square
  %scales = tile.splat %scale : !square
  %1 = arith.mulf %scores, %scales : !square
  %2 = arith.mulf %peak, %scale : f32
  %3 = tile.splat %2 : !square
  %4 = arith.subf %1, %3 : !square
  tile.return
}

// CHECK-LABEL: @a_carried_sum_is_the_accumulator
// CHECK: iter_args(%[[SUM:[^ ]*]] =
// CHECK-NEXT: %[[FIRST:.*]] = tile.mma %[[SUM]], %[[SUM]], %[[SUM]]
// CHECK-NEXT: %[[SECOND:.*]] = tile.mma %[[SUM]], %[[SUM]], %[[FIRST]]
// CHECK-NEXT: scf.yield %[[SECOND]]
// CHECK: tile.mma
// CHECK-NEXT: arith.addf
tile.kernel @a_carried_sum_is_the_accumulator(%n: i32) attributes {tile.joins_sums} {
  %zeros = arith.constant dense<0.0> : !square
  %end = scf.for %k = %n to %n step %n iter_args(%sum = %zeros) -> !square : i32 {
    %0 = tile.mma %sum, %sum, %zeros : !square, !square -> !square
    %1 = tile.mma %sum, %sum, %zeros : !square, !square -> !square
    %2 = arith.addf %sum, %0 : !square
    %3 = arith.addf %1, %2 : !square
    scf.yield %3 : !square
  }
  %4 = tile.mma %end, %end, %zeros : !square, !square -> !square
  %5 = arith.addf %4, %end : !square
  tile.return
}
