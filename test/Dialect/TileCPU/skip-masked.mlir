// RUN: tile-opt %s --tilecpu-attach-target=name=x86-64-v3 --tilecpu-fuse --tilecpu-pack-operands \
// RUN:   --tilecpu-skip-masked | tile-opt | FileCheck %s

!floats = !tile.array<f32, [?, ?], [?, 1]>
!tile = tensor<32x32xf32>
!places = tensor<32x32xi32>

// CHECK-LABEL: @both_products
// CHECK: %[[MASK:.*]] = arith.cmpi sge
// CHECK-NEXT: tilecpu.product {{.*}} wanted(%[[MASK]] : tensor<32x32xi1>) {band = 6 : i32}
// CHECK: tilecpu.product {{.*}}] {band = 6 : i32, skips_zeros}
tile.kernel @both_products(%a: !floats, %c: !floats, %i: i32, %edge: i1) {
  %zero = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<32xi32>
  %column = tile.reshape %iota : tensor<32xi32> -> tensor<32x1xi32>
  %row = tile.reshape %iota : tensor<32xi32> -> tensor<1x32xi32>
  %rows = tile.broadcast %column : tensor<32x1xi32> -> !places
  %x = tile.load %a[%i, %i] : !floats[i32, i32] -> !tile
  %sums = tile.mma %x, %x, %zero : !tile, !tile -> !tile
  %columns = tile.broadcast %row : tensor<1x32xi32> -> !places
  %mask = arith.cmpi sge, %rows, %columns : !places
  %left = arith.select %mask, %sums, %zero : tensor<32x32xi1>, !tile
  %r = tile.mma %left, %x, %zero : !tile, !tile -> !tile
  tile.store %r, %c[%i, %i] : !tile, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @only_at_an_edge
// CHECK: arith.andi
// CHECK: tilecpu.product {{.*}} wanted(
// CHECK-NEXT: scf.if
tile.kernel @only_at_an_edge(%a: !floats, %c: !floats, %i: i32, %edge: i1) {
  %zero = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<32xi32>
  %column = tile.reshape %iota : tensor<32xi32> -> tensor<32x1xi32>
  %row = tile.reshape %iota : tensor<32xi32> -> tensor<1x32xi32>
  %rows = tile.broadcast %column : tensor<32x1xi32> -> !places
  %x = tile.load %a[%i, %i] : !floats[i32, i32] -> !tile
  %sums = tile.mma %x, %x, %zero : !tile, !tile -> !tile
  %r = scf.if %edge -> !tile {
    %columns = tile.broadcast %row : tensor<1x32xi32> -> !places
    %mask = arith.cmpi sge, %rows, %columns : !places
    %kept = arith.select %mask, %sums, %zero : tensor<32x32xi1>, !tile
    scf.yield %kept : !tile
  } else {
    scf.yield %sums : !tile
  }
  tile.store %r, %c[%i, %i] : !tile, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @another_reader
// CHECK-NOT: {{wanted|skips_zeros}}
tile.kernel @another_reader(%a: !floats, %c: !floats, %i: i32, %edge: i1) {
  %zero = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<32xi32>
  %column = tile.reshape %iota : tensor<32xi32> -> tensor<32x1xi32>
  %row = tile.reshape %iota : tensor<32xi32> -> tensor<1x32xi32>
  %rows = tile.broadcast %column : tensor<32x1xi32> -> !places
  %x = tile.load %a[%i, %i] : !floats[i32, i32] -> !tile
  %sums = tile.mma %x, %x, %zero : !tile, !tile -> !tile
  %columns = tile.broadcast %row : tensor<1x32xi32> -> !places
  %mask = arith.cmpi sge, %rows, %columns : !places
  %kept = arith.select %mask, %sums, %zero : tensor<32x32xi1>, !tile
  %r = arith.addf %kept, %sums : !tile
  tile.store %r, %c[%i, %i] : !tile, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @whole_rows
// CHECK-NOT: {{wanted|skips_zeros}}
tile.kernel @whole_rows(%a: !floats, %c: !floats, %i: i32, %edge: i1) {
  %zero = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<32xi32>
  %column = tile.reshape %iota : tensor<32xi32> -> tensor<32x1xi32>
  %rows = tile.broadcast %column : tensor<32x1xi32> -> !places
  %x = tile.load %a[%i, %i] : !floats[i32, i32] -> !tile
  %sums = tile.mma %x, %x, %zero : !tile, !tile -> !tile
  %limit = tile.splat %i : !places
  %mask = arith.cmpi slt, %rows, %limit : !places
  %r = arith.select %mask, %sums, %zero : tensor<32x32xi1>, !tile
  tile.store %r, %c[%i, %i] : !tile, !floats[i32, i32]
  tile.return
}

// CHECK-LABEL: @a_mask_from_the_sums
// CHECK-NOT: {{wanted|skips_zeros}}
tile.kernel @a_mask_from_the_sums(%a: !floats, %c: !floats, %i: i32, %edge: i1) {
  %zero = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<32xi32>
  %column = tile.reshape %iota : tensor<32xi32> -> tensor<32x1xi32>
  %rows = tile.broadcast %column : tensor<32x1xi32> -> !places
  %x = tile.load %a[%i, %i] : !floats[i32, i32] -> !tile
  %sums = tile.mma %x, %x, %zero : !tile, !tile -> !tile
  %columns = arith.fptosi %sums : !tile to !places
  %mask = arith.cmpi sge, %rows, %columns : !places
  %r = arith.select %mask, %sums, %zero : tensor<32x32xi1>, !tile
  tile.store %r, %c[%i, %i] : !tile, !floats[i32, i32]
  tile.return
}
