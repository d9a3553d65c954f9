// RUN: tile-opt %s --tile-recover-boxes | FileCheck %s

!small = !tile.array<i32, [], [], align = 16>
!large = !tile.array<i32, [], [], align = 16, index = 64>
!rows = !tile.array<i32, [?, ?], [?, 1], align = 16>
!flat = !tile.array<i32, [1], [1], align = 16, index = 64>

// CHECK-LABEL: @a_mask_ends_the_box
// CHECK: %[[END:.*]] = arith.maxsi %arg2, %arg1
// CHECK: %[[LEFT:.*]] = arith.subi %[[END]], %arg1
// CHECK: %[[COUNT:.*]] = arith.minui %[[LEFT]], %c64
// CHECK: %[[BOX:.*]] = tile.subarray {{.*}} extents[%[[COUNT]] : i32] strides[%arg3 : i32]
// CHECK-SAME: selfOverlap = true
// CHECK: tile.store {{.*}}, %[[BOX]][%c0
tile.kernel @a_mask_ends_the_box(
    %p: !small, %aligned: i32 {tile.divisor = 64 : i64}, %n: i32, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !small -> !flat
  %iota = tile.iota : tensor<64xi32>
  %first = tile.splat %aligned : tensor<64xi32>
  %i = arith.addi %first, %iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %narrow = arith.muli %i, %ss : tensor<64xi32>
  %at = arith.extsi %narrow : tensor<64xi32> to tensor<64xi64>
  tile.scatter %iota, %flat[%at] mask(%mask : tensor<64xi1>) unchecked : tensor<64xi32>, !flat[tensor<64xi64>]
  tile.return
}

// CHECK-LABEL: @offsets_may_wrap_in_a_large_array
// CHECK: tile.scatter
tile.kernel @offsets_may_wrap_in_a_large_array(
    %p: !large, %aligned: i32 {tile.divisor = 64 : i64}, %n: i32, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !large -> !flat
  %iota = tile.iota : tensor<64xi32>
  %first = tile.splat %aligned : tensor<64xi32>
  %i = arith.addi %first, %iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %narrow = arith.muli %i, %ss : tensor<64xi32>
  %at = arith.extsi %narrow : tensor<64xi32> to tensor<64xi64>
  tile.scatter %iota, %flat[%at] mask(%mask : tensor<64xi1>) unchecked : tensor<64xi32>, !flat[tensor<64xi64>]
  tile.return
}

// CHECK-LABEL: @an_aligned_run_never_wraps
// CHECK: tile.store
// CHECK-SAME: !tile.array<i32, [?], [1], align = 16>
tile.kernel @an_aligned_run_never_wraps(
    %p: !large, %aligned: i32 {tile.divisor = 64 : i64}, %n: i32, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !large -> !flat
  %iota = tile.iota : tensor<64xi32>
  %first = tile.splat %aligned : tensor<64xi32>
  %i = arith.addi %first, %iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<64xi32>
  %at = arith.extsi %i : tensor<64xi32> to tensor<64xi64>
  tile.scatter %iota, %flat[%at] mask(%mask : tensor<64xi1>) unchecked : tensor<64xi32>, !flat[tensor<64xi64>]
  tile.return
}

// CHECK-LABEL: @a_position_that_may_wrap_is_no_bound
// CHECK: tile.scatter
tile.kernel @a_position_that_may_wrap_is_no_bound(
    %p: !small, %aligned: i32 {tile.divisor = 64 : i64}, %n: i32, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !small -> !flat
  %iota = tile.iota : tensor<64xi32>
  %first = tile.splat %s : tensor<64xi32>
  %i = arith.addi %first, %iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %mask = arith.cmpi slt, %i, %ns : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %narrow = arith.muli %i, %ss : tensor<64xi32>
  %at = arith.extsi %narrow : tensor<64xi32> to tensor<64xi64>
  tile.scatter %iota, %flat[%at] mask(%mask : tensor<64xi1>) unchecked : tensor<64xi32>, !flat[tensor<64xi64>]
  tile.return
}

// CHECK-LABEL: @a_lower_bound_is_no_box
// CHECK: tile.scatter
tile.kernel @a_lower_bound_is_no_box(
    %p: !small, %aligned: i32 {tile.divisor = 64 : i64}, %n: i32, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %p offset %zero extents [%one : i64] strides [%one : i64] : !small -> !flat
  %iota = tile.iota : tensor<64xi32>
  %first = tile.splat %aligned : tensor<64xi32>
  %i = arith.addi %first, %iota : tensor<64xi32>
  %ns = tile.splat %n : tensor<64xi32>
  %mask = arith.cmpi sge, %i, %ns : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %narrow = arith.muli %i, %ss : tensor<64xi32>
  %at = arith.extsi %narrow : tensor<64xi32> to tensor<64xi64>
  tile.scatter %iota, %flat[%at] mask(%mask : tensor<64xi1>) unchecked : tensor<64xi32>, !flat[tensor<64xi64>]
  tile.return
}

// CHECK-LABEL: @raw_memory
// CHECK: tile.store
tile.kernel @raw_memory(%a: !rows {tile.small}, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %a offset %zero extents [%one : i64] strides [%one : i64] : !rows -> !flat
  %iota = tile.iota : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %at = arith.muli %iota, %ss : tensor<64xi32>
  tile.scatter %iota, %flat[%at] unchecked : tensor<64xi32>, !flat[tensor<64xi32>]
  tile.return
}

// CHECK-LABEL: @raw_memory_in_which_offsets_may_wrap
// CHECK: tile.scatter
tile.kernel @raw_memory_in_which_offsets_may_wrap(%a: !rows, %s: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %flat = tile.subarray %a offset %zero extents [%one : i64] strides [%one : i64] : !rows -> !flat
  %iota = tile.iota : tensor<64xi32>
  %ss = tile.splat %s : tensor<64xi32>
  %at = arith.muli %iota, %ss : tensor<64xi32>
  tile.scatter %iota, %flat[%at] unchecked : tensor<64xi32>, !flat[tensor<64xi32>]
  tile.return
}
