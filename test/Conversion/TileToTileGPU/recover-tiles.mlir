// RUN: tile-opt %s --tilegpu-attach-target=name=sm_90 --tile-recover-tiles --tilegpu-describe-loads | FileCheck %s

!line = !tile.array<f32, [?], [1]>
!tile = tensor<64xf32>
!indices = tensor<64xi32>
!mask = tensor<64xi1>

// CHECK-LABEL: @a_run_starts_at_any_element
// CHECK: %[[TILE:.*]] = tile.load %arg0[%arg1] padding(1.0{{.*}}) {in_elements}
// CHECK: tile.store %[[TILE]], %arg0[%arg1] {in_elements}
tile.kernel @a_run_starts_at_any_element(%a: !line, %first: i32) {
  %one = arith.constant 1.0 : f32
  %iota = tile.iota : !indices
  %origin = tile.splat %first : !indices
  %i = arith.addi %origin, %iota : !indices
  %t = tile.gather %a[%i] padding(%one : f32) : !line[!indices] -> !tile
  tile.scatter %t, %a[%i] : !tile, !line[!indices]
  tile.return
}

// CHECK-LABEL: @an_aligned_run_is_a_tile
// CHECK: %[[NUMBER:.*]] = arith.shrsi %{{.*}}, %c6
// CHECK: tile.store %{{.*}}, %arg0[%[[NUMBER]]] :
tile.kernel @an_aligned_run_is_a_tile(%a: !line, %n: i32) {
  %t = arith.constant dense<1.0> : !tile
  %size = arith.constant 64 : i32
  %first = arith.muli %n, %size : i32
  %iota = tile.iota : !indices
  %origin = tile.splat %first : !indices
  %i = arith.addi %origin, %iota : !indices
  tile.scatter %t, %a[%i] : !tile, !line[!indices]
  tile.return
}

// CHECK-LABEL: @a_bound_becomes_an_extent
// CHECK: %[[PART:.*]] = tile.subarray %arg0
// CHECK: tile.store %{{.*}}, %[[PART]][
tile.kernel @a_bound_becomes_an_extent(%a: !line, %n: i32) {
  %t = arith.constant dense<1.0> : !tile
  %i = tile.iota : !indices
  %end = tile.splat %n : !indices
  %mask = arith.cmpi slt, %i, %end : !indices
  tile.scatter %t, %a[%i] mask(%mask : !mask) : !tile, !line[!indices]
  tile.return
}

// CHECK-LABEL: @a_bound_on_a_sum_that_may_wrap_stays_a_mask
// CHECK: tile.scatter %{{.*}}, %arg0[{{.*}} mask(
tile.kernel @a_bound_on_a_sum_that_may_wrap_stays_a_mask(%a: !line, %n: i32) {
  %t = arith.constant dense<1.0> : !tile
  %i = tile.iota : !indices
  %end = tile.splat %n : !indices
  %sum = arith.addi %i, %end : !indices
  %mask = arith.cmpi slt, %sum, %end : !indices
  tile.scatter %t, %a[%i] mask(%mask : !mask) : !tile, !line[!indices]
  tile.return
}

// CHECK-LABEL: @every_other_element_is_no_box
// CHECK: tile.scatter
tile.kernel @every_other_element_is_no_box(%a: !line) {
  %t = arith.constant dense<1.0> : !tile
  %iota = tile.iota : !indices
  %i = arith.addi %iota, %iota : !indices
  tile.scatter %t, %a[%i] : !tile, !line[!indices]
  tile.return
}

!matrix = !tile.array<f16, [?, 64], [64, 1], align = 16>
!whole_tiles = !tile.array<f16, [?*64, 64], [64, 1], align = 16>
!square = tensor<64x64xf16>

// CHECK-LABEL: @a_diagonal_is_no_box
// CHECK: tile.scatter
tile.kernel @a_diagonal_is_no_box(%a: !matrix) {
  %t = arith.constant dense<1.0> : tensor<64xf16>
  %i = tile.iota : !indices
  tile.scatter %t, %a[%i, %i] : tensor<64xf16>, !matrix[!indices, !indices]
  tile.return
}

// CHECK-LABEL: @only_a_slice_of_whole_tiles_is_loaded_from_its_source
// CHECK: %[[WINDOW:.*]] = tile.subarray {{.*}} -> !tile.array<f16, [1073741824
// CHECK: tile.load %arg0[{{.*}} {in_elements}
// CHECK: tile.load %[[WINDOW]][
tile.kernel @only_a_slice_of_whole_tiles_is_loaded_from_its_source(
    %a: !matrix, %out: !matrix, %first: i64, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %width = arith.constant 64 : i32
  %stride = arith.constant 64 : i64
  %offset = arith.muli %first, %stride : i64
  %ragged = tile.subarray %a offset %offset extents [%n, %width : i32, i32]
      strides [%width, %one : i32, i32] : !matrix -> !matrix
  %tiles = tile.subarray %a offset %offset extents [%n, %width : i32, i32]
      strides [%width, %one : i32, i32] : !matrix -> !whole_tiles
  scf.for %k = %zero to %n step %one : i32 {
    %x = tile.load %tiles[%k, %zero] : !whole_tiles[i32, i32] -> !square
    %y = tile.load %ragged[%k, %zero] : !matrix[i32, i32] -> !square
    %z = tile.mma %x, %y, %x : !square, !square -> !square
    tile.store %z, %out[%k, %zero] : !square, !matrix[i32, i32]
  }
  tile.return
}
