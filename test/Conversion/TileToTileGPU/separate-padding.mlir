// RUN: tile-opt %s --tilegpu-attach-target=name=sm_80 --tilegpu-separate-padding | FileCheck %s
// RUN: tile-opt %s --tilegpu-attach-target=name=gfx942 --tilegpu-separate-padding \
// RUN:   | FileCheck %s --check-prefix=NO-COPIES

// NO-COPIES-NOT: arith.select

!array = !tile.array<f32, [?, ?], [?, 1]>
!large = tensor<64x64xf32>
!small = tensor<16x16xf32>

// CHECK-LABEL: @padding_is_selected_after_the_load
// CHECK: %[[ONES:.*]] = tile.splat
// CHECK: %[[TILE:.*]] = tile.load %arg0[%{{.*}}] :
// CHECK: %[[PADDED:.*]] = arith.select %{{.*}}, %[[TILE]], %[[ONES]]
// CHECK: tile.mma %[[PADDED]]
tile.kernel @padding_is_selected_after_the_load(%a: !array, %n: i32) {
  scf.for %k = %n to %n step %n : i32 {
    %t = tile.load %a[%k, %k] padding(1.0 : f32) : !array[i32, i32] -> !large
    %0 = tile.mma %t, %t, %t : !large, !large -> !large
  }
  tile.return
}

// CHECK-LABEL: @small_tiles_and_those_of_no_product_keep_theirs
// CHECK-COUNT-2: tile.load {{.*}} padding(1.0
// CHECK-NOT: arith.select
tile.kernel @small_tiles_and_those_of_no_product_keep_theirs(%a: !array, %n: i32) {
  scf.for %k = %n to %n step %n : i32 {
    %t = tile.load %a[%k, %k] padding(1.0 : f32) : !array[i32, i32] -> !small
    %u = tile.load %a[%k, %k] padding(1.0 : f32) : !array[i32, i32] -> !large
    %0 = tile.mma %t, %t, %t : !small, !small -> !small
  }
  tile.return
}
