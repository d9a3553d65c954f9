// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --tilegpu-legalize --tile-recover-tiles --tilegpu-describe-loads \
// RUN:   | FileCheck %s

!pointer = !tile.array<f32, [], [], align = 16>
!box = !tile.array<f32, [?, 32], [?*16, 1], align = 16, selfOverlap = true>
!floats = tensor<32x32xf32>
!tf32 = tensor<32x32xtf32>

// The rows that the loop counts slide, and the floats need no truncation.
// CHECK-LABEL: @the_host_knows_the_stride
// CHECK: %[[WINDOW:.*]] = tile.subarray %arg0
// CHECK-SAME: !tile.array<tf32, [1073741824, 1073741824, 32, 32], [4294967296, 4, ?*16, 1]
// CHECK: scf.for
// CHECK: %[[INSIDE:.*]] = arith.minui
// CHECK: %[[ROW:.*]] = arith.subi %{{.*}}, %[[INSIDE]]
// CHECK: tile.load %[[WINDOW]][%{{[^,]*}}, %{{[^,]*}}, %[[ROW]], %c0_i32]
// CHECK-NOT: to "tfloat32" zero
tile.kernel @the_host_knows_the_stride(
    %p: !pointer, %out: !box, %at: i64, %n: i32, %s: i32 {tile.divisor = 16 : i64}) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %width = arith.constant 32 : i32
  %zeros = arith.constant dense<0.0> : !floats
  %end = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !floats : i32 {
    %box = tile.subarray %p offset %at extents [%k, %width : i32, i32] strides [%s, %one : i32, i32] : !pointer -> !box
    %0 = tile.load %box[%zero, %zero] : !box[i32, i32] -> !floats
    %1 = tile.convert %0 "float32" to "tfloat32" zero : !floats -> !tf32
    %2 = tile.convert %acc "float32" to "tfloat32" nearest_even : !floats -> !tf32
    %3 = tile.mma %2, %1, %acc : !tf32, !tf32 -> !floats
    scf.yield %3 : !floats
  }
  tile.store %end, %out[%zero, %zero] : !floats, !box[i32, i32]
  tile.return
}

!rows = !tile.array<f32, [?, ?*4], [?*4, 1], align = 16>

// The host knows all but where the slice starts.
// CHECK-LABEL: @a_slice_of_an_array
// CHECK: %[[WINDOW:.*]] = tile.subarray %arg0
// CHECK-SAME: !tile.array<tf32, [1073741824, 1073741824, ?, ?*4], [4294967296, 4, ?*4, 1]
// CHECK: scf.for
// CHECK: tile.load %[[WINDOW]]
tile.kernel @a_slice_of_an_array(%a: !rows, %out: !box, %at: i64, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !floats
  %width = tile.extent %a, 1 : !rows
  %stride = tile.stride %a, 0 : !rows
  %slice = tile.subarray %a offset %at extents [%n, %width : i32, i32] strides [%stride, %one : i32, i32] : !rows -> !rows
  %end = scf.for %k = %zero to %n step %one iter_args(%acc = %zeros) -> !floats : i32 {
    %0 = tile.load %slice[%k, %zero] : !rows[i32, i32] -> !floats
    %1 = tile.convert %0 "float32" to "tfloat32" zero : !floats -> !tf32
    %2 = tile.convert %acc "float32" to "tfloat32" nearest_even : !floats -> !tf32
    %3 = tile.mma %2, %1, %acc : !tf32, !tf32 -> !floats
    scf.yield %3 : !floats
  }
  tile.store %end, %out[%zero, %zero] : !floats, !box[i32, i32]
  tile.return
}
