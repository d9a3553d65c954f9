// RUN: tile-opt %s --tilecpu-allocate-arena | tile-opt | FileCheck %s

#avx512 = #tilecpu.target<bits = 512, registers = 32, x86 = true>
!rows = !tile.array<f32, [?, ?], [?, 1]>
!row = tensor<1x1024xf32>

// CHECK-LABEL: @a_result_replaces_its_dead_input
// CHECK-SAME: tilecpu.arena = 8192
// CHECK: "first" {tilecpu.offsets = array<i64: 0>}
// CHECK: "beside it" {tilecpu.offsets = array<i64: 4096>}
// CHECK: "over it" {tilecpu.offsets = array<i64: {{0|4096}}>}
tile.kernel @a_result_replaces_its_dead_input(%a: !rows, %i: i32)
    attributes {tilecpu.target = #avx512} {
  %t = tile.load %a[%i, %i] : !rows[i32, i32] -> !row
  %x = tilecpu.buffer %t "first" : !row
  %e = math.exp %x : !row
  %y = tilecpu.buffer %e "beside it" : !row
  %sum = arith.addf %x, %y : !row
  %z = tilecpu.buffer %sum "over it" : !row
  tile.store %z, %a[%i, %i] : !row, !rows[i32, i32]
  tile.return
}

// CHECK-LABEL: @swapped_tiles_are_set_aside
// CHECK-COUNT-2: tilecpu.buffer %{{.*}} "set aside"
// CHECK-NEXT: scf.yield
tile.kernel @swapped_tiles_are_set_aside(%a: !rows, %i: i32, %n: i32)
    attributes {tilecpu.target = #avx512} {
  %t = tile.load %a[%i, %i] : !rows[i32, i32] -> !row
  %last:2 = scf.for %k = %i to %n step %i iter_args(%x = %t, %y = %t) -> (!row, !row) : i32 {
    scf.yield %y, %x : !row, !row
  }
  tile.store %last#0, %a[%i, %i] : !row, !rows[i32, i32]
  tile.return
}
