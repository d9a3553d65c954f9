// RUN: tile-opt %s --tilegpu-stream-parts | FileCheck %s

!array = !tile.array<f32, [?], [1]>
!flat = tensor<8192xf32>
!table = tensor<8x1024xf32>
!row = tensor<1x1024xf32>

// CHECK-LABEL: @a_part_is_loaded_where_it_is_extracted
// CHECK-NOT: 8192
// CHECK: scf.for
// CHECK: %[[PART:.*]] = tile.load %arg0{{.*}} -> tensor<1024xf32>
// CHECK: math.exp %[[PART]]
// CHECK-NOT: tile.extract
tile.kernel @a_part_is_loaded_where_it_is_extracted(%x: !array, %y: !array, %n: i32) {
  %t = tile.load %x[%n] : !array[i32] -> !flat
  %e = math.exp %t : !flat
  %table = tile.reshape %e : !flat -> !table
  scf.for %i = %n to %n step %n : i32 {
    %row = tile.extract %table at %i along 0 : !table -> !row
    %part = tile.reshape %row : !row -> tensor<1024xf32>
    tile.store %part, %y[%i] : tensor<1024xf32>, !array[i32]
  }
  tile.return
}

// CHECK-LABEL: @a_store_between_them_keeps_the_whole
// CHECK: tile.load {{.*}} -> tensor<8192xf32>
// CHECK: tile.extract
tile.kernel @a_store_between_them_keeps_the_whole(%x: !array, %n: i32) {
  %t = tile.load %x[%n] : !array[i32] -> !flat
  %table = tile.reshape %t : !flat -> !table
  scf.for %i = %n to %n step %n : i32 {
    %row = tile.extract %table at %i along 0 : !table -> !row
    %part = tile.reshape %row : !row -> tensor<1024xf32>
    tile.store %part, %x[%i] : tensor<1024xf32>, !array[i32]
  }
  tile.return
}

// CHECK-LABEL: @a_later_store_does_not
// CHECK-NOT: tile.extract
tile.kernel @a_later_store_does_not(%x: !array, %n: i32) {
  %t = tile.load %x[%n] : !array[i32] -> !flat
  %table = tile.reshape %t : !flat -> !table
  %row = tile.extract %table at %n along 0 : !table -> !row
  %part = tile.reshape %row : !row -> tensor<1024xf32>
  tile.store %part, %x[%n] : tensor<1024xf32>, !array[i32]
  tile.return
}

// CHECK-LABEL: @a_load_cannot_give_every_other_element
// CHECK: tile.extract
tile.kernel @a_load_cannot_give_every_other_element(%x: !array, %n: i32) {
  %t = tile.load %x[%n] : !array[i32] -> !flat
  %pairs = tile.reshape %t : !flat -> tensor<4096x2xf32>
  %column = tile.extract %pairs at %n along 1 : tensor<4096x2xf32> -> tensor<4096x1xf32>
  tile.return
}
