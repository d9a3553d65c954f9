// RUN: tile-opt %s --pass-pipeline='builtin.module(tile.kernel(tilegpu-insert-barriers))' | FileCheck %s

!own = !tile.array<f32, [?], [1]>
!aliased = !tile.array<f32, [?], [1], aliases = 1>
!tile = tensor<64xf32, #tilegpu.layout<registers = [], lanes = [1, 2, 4, 8, 16], warps = [32]>>
!copied = tensor<32xf32, #tilegpu.layout<registers = [], lanes = [1, 2, 4, 8, 16], warps = [0]>>

// CHECK-LABEL: @disjoint_arrays_and_own_elements_need_none
// CHECK-NOT: tilegpu.barrier
tile.kernel @disjoint_arrays_and_own_elements_need_none(%a: !own, %b: !own, %i: i32) {
  %0 = tile.load %a[%i] : !own[i32] -> !tile
  tile.store %0, %b[%i] : !tile, !own[i32]
  tile.store %0, %a[%i] : !tile, !own[i32]
  tile.return
}

// CHECK-LABEL: @aliases_wait_both_ways_round_a_loop
// CHECK: scf.for
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tile.load
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tile.store
tile.kernel @aliases_wait_both_ways_round_a_loop(%a: !aliased, %b: !aliased, %i: i32) {
  scf.for %k = %i to %i step %i : i32 {
    %0 = tile.load %a[%k] : !aliased[i32] -> !tile
    tile.store %0, %b[%k] : !tile, !aliased[i32]
  }
  tile.return
}

// CHECK-LABEL: @copies_are_read_before_the_original_is_stored
// CHECK: tile.load
// CHECK-NEXT: tilegpu.barrier
tile.kernel @copies_are_read_before_the_original_is_stored(%a: !own, %i: i32) {
  %0 = tile.load %a[%i] : !own[i32] -> !copied
  tile.store %0, %a[%i] : !copied, !own[i32]
  tile.return
}

// CHECK-LABEL: @barrier_on_one_side_of_a_branch_is_not_enough
// CHECK: scf.if
// CHECK: }
// CHECK-NEXT: tilegpu.barrier
tile.kernel @barrier_on_one_side_of_a_branch_is_not_enough(%a: !aliased, %b: !aliased, %i: i32, %c: i1) {
  %0 = tile.load %a[%i] : !aliased[i32] -> !tile
  scf.if %c {
    tilegpu.barrier
  }
  tile.store %0, %b[%i] : !tile, !aliased[i32]
  tile.return
}

!shared = !tilegpu.shared<tensor<64xf32>, [1, 2, 4, 8, 16, 32]>

// CHECK-LABEL: @shared_memory_races_by_its_bytes
// CHECK:      tilegpu.write
// CHECK-NEXT: tilegpu.read
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tilegpu.read
tile.kernel @shared_memory_races_by_its_bytes(%x: f32) {
  %t = tile.splat %x : !tile
  %written = tilegpu.alloc {offset = 0 : i32} : !shared
  %apart = tilegpu.alloc {offset = 256 : i32} : !shared
  %overlapping = tilegpu.alloc {offset = 128 : i32} : !shared
  tilegpu.write %t, %written : !tile, !shared
  %0 = tilegpu.read %apart : !shared -> !tile
  %1 = tilegpu.read %overlapping : !shared -> !tile
  tile.return
}

// CHECK-LABEL: @a_copy_counts_as_written_at_its_wait
// CHECK-NOT:  tilegpu.barrier
// CHECK:      tilegpu.wait
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tilegpu.read
tile.kernel @a_copy_counts_as_written_at_its_wait(%a: !own, %i: i32, %c: i1) {
  %s = tilegpu.alloc {offset = 0 : i32} : !shared
  tilegpu.copy_async %s if %c : !shared {
    %0 = tile.load %a[%i] : !own[i32] -> !tile
    tilegpu.yield %0 : !tile
  }
  tilegpu.commit
  tilegpu.wait %s pending 0 : !shared
  %1 = tilegpu.read %s : !shared -> !tile
  tile.return
}

// CHECK-LABEL: @a_write_that_wgmma_reads_is_fenced
// CHECK:      tilegpu.write
// CHECK-NEXT: tilegpu.fence
tile.kernel @a_write_that_wgmma_reads_is_fenced(%x: f32) {
  %t = tile.splat %x : !tile
  %s = tilegpu.alloc {offset = 0 : i32} : !shared
  tilegpu.write %t, %s : !tile, !shared
  tilegpu.mma_wait reading(%s) pending 0 : (!shared) -> ()
  tile.return
}

// CHECK-LABEL: @boxes_at_any_element_fall_to_other_threads
// CHECK:      tile.load
// CHECK-NEXT: tilegpu.barrier
tile.kernel @boxes_at_any_element_fall_to_other_threads(%a: !own, %i: i32, %j: i32) {
  %0 = tile.load %a[%i] {in_elements} : !own[i32] -> !tile
  tile.store %0, %a[%j] {in_elements} : !tile, !own[i32]
  tile.return
}

!pointer = !tile.array<f32, [], []>

// CHECK-LABEL: @an_address_may_be_in_any_array
// CHECK: tile.load
// CHECK-NEXT: tilegpu.barrier
// CHECK-NEXT: tile.store
tile.kernel @an_address_may_be_in_any_array(%a: !own, %at: i64, %i: i32) {
  %p = tile.from_address %at : !pointer
  %b = tile.subarray %p offset %at extents [%i : i32] strides [%i : i32] : !pointer -> !own
  %0 = tile.load %a[%i] : !own[i32] -> !tile
  tile.store %0, %b[%i] : !tile, !own[i32]
  tile.return
}

// CHECK-LABEL: @the_kernels_own_barrier_counts
// CHECK-NOT: tilegpu.barrier
tile.kernel @the_kernels_own_barrier_counts(%a: !aliased, %b: !aliased, %i: i32) {
  %0 = tile.load %a[%i] : !aliased[i32] -> !tile
  tile.barrier
  tile.store %0, %b[%i] : !tile, !aliased[i32]
  tile.return
}
