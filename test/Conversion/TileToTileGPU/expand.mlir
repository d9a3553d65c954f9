// RUN: tile-opt %s --split-input-file --verify-diagnostics --tilegpu-attach-target=name=sm_80 \
// RUN:   --tilegpu-expand | FileCheck %s

!array = !tile.array<i32, [?], [1]>

// CHECK-LABEL: @a_scan_combines_whole_tiles
// CHECK-NOT: tile.scan
// CHECK: arith.maxsi {{.*}} : tensor<4xi32>
// CHECK-NOT: tile.scan
tile.kernel @a_scan_combines_whole_tiles() attributes {num_warps = 1 : i32} {
  %t = tile.iota : tensor<4xi32>
  %0 = tile.scan %t along 0 from [0 : i32] : tensor<4xi32> -> tensor<4xi32> {
  ^bb0(%x: i32, %y: i32):
    %z = arith.maxsi %x, %y : i32
    tile.yield %z : i32
  }
  tile.return
}

// CHECK-LABEL: @an_extraction_takes_32_positions_at_a_time
// CHECK: tile.extract {{.*}} : tensor<1x32x4xi32> -> tensor<1x1x4xi32>
// CHECK: tile.extract {{.*}} : tensor<1x4x1xi32> -> tensor<1x1x1xi32>
tile.kernel @an_extraction_takes_32_positions_at_a_time(%i: i32) attributes {num_warps = 1 : i32} {
  %t = tile.iota : tensor<128xi32>
  %0 = tile.extract %t at %i along 0 : tensor<128xi32> -> tensor<1xi32>
  tile.return
}

// CHECK-LABEL: @only_an_atomic_that_is_used_fills_the_block
// CHECK: tile.atomic {{.*}} mask({{.*}} : tensor<8x8xi32>
// CHECK: tile.extract
// CHECK: tile.atomic {{.*}} : tensor<8xi32>
tile.kernel @only_an_atomic_that_is_used_fills_the_block(%a: !array) attributes {num_warps = 2 : i32} {
  %i = tile.iota : tensor<8xi32>
  %0 = tile.atomic add relaxed device %i, %a[%i] : tensor<8xi32>, !array[tensor<8xi32>]
  %1 = tile.atomic add relaxed device %0, %a[%i] : tensor<8xi32>, !array[tensor<8xi32>]
  tile.return
}

// -----

// expected-error @below {{has no num_warps; run tilegpu-schedule first}}
tile.kernel @unscheduled() {
  tile.return
}
