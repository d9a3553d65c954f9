// RUN: tile-opt %s --split-input-file --verify-diagnostics

tile.kernel @interleave(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{needs an axis on which the operands have one element}}
  %r = tilecpu.interleave %t, %t along 1 : tensor<4x4xi32> -> tensor<4x8xi32>
  tile.return
}

// -----

tile.kernel @group(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi8>
  // expected-error @+1 {{must shorten one axis}}
  %r = tilecpu.group %t along 0 : tensor<4x4xi8> -> tensor<4x2xi32>
  tile.return
}

// -----

tile.kernel @four_floats(%n: i32) {
  %t = arith.constant dense<0.0> : tensor<4x4xbf16>
  // expected-error @+1 {{must group two elements, or four bytes}}
  %r = tilecpu.group %t along 0 : tensor<4x4xbf16> -> tensor<1x4xi32>
  tile.return
}

// -----

tile.kernel @lookup(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{needs 16 stored entries}}
  %r = tilecpu.lookup %t in %s : tensor<4x4xi32>, tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @bounds(%n: i32) {
  // expected-error @+1 {{needs a limit for each axis}}
  %r = tilecpu.bounds [%n] : tensor<4x4xi1>
  tile.return
}

// -----

tile.kernel @trim(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{needs a limit for each axis}}
  %r = tilecpu.trim %t to [%n] : tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @pack(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{a panel that divides its rows}}
  %r = tilecpu.pack %t panel 8 : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @no_right_operand(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{needs a right operand}}
  %r = tilecpu.product %t plus %s to [%n, %n, %n] {band = 4 : i32} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @not_stored(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{needs its operands stored}}
  %r = tilecpu.product %t plus %s packed(%t : tensor<4x4xi32>) to [%n, %n, %n] {band = 4 : i32} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @three_terms(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{needs groups of two elements, or of four bytes}}
  %r = tilecpu.product %t plus %s packed(%s : tensor<4x4xi32>) to [%n, %n, %n] {band = 4 : i32, group = 3 : i32} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @band(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{needs a band of 1 to 4 rows}}
  %r = tilecpu.product %t plus %s packed(%s : tensor<4x4xi32>) to [%n, %n, %n] {band = 6 : i32} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @wanted(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  %m = arith.constant dense<true> : tensor<4x1xi1>
  // expected-error @+1 {{needs a mask with the shape of its sums}}
  %r = tilecpu.product %t plus %s packed(%s : tensor<4x4xi32>) to [%n, %n, %n] wanted(%m : tensor<4x1xi1>) {band = 4 : i32} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @zeros_of_integers(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %s = tilecpu.buffer %t "" : tensor<4x4xi32>
  // expected-error @+1 {{can skip zeros only beside packed floats}}
  %r = tilecpu.product %t plus %s packed(%s : tensor<4x4xi32>) to [%n, %n, %n] {band = 4 : i32, skips_zeros} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @prefetch(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  %far = arith.constant 64 : i64
  // expected-error @+1 {{needs the result of a load or a gather}}
  tilecpu.prefetch %t ahead %far : tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @joined_to_nothing(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{cannot have "tilecpu.joined" here}}
  %s = tilecpu.buffer %t "" {tilecpu.joined} : tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @no_slots(%n: i64, %yes: i1) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{needs a slot, some slots and a condition}}
  %r = tilecpu.pack %t panel 4 kept in %n of 0 if %yes by [%n] : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @a_pack_joined_to_nothing(%n: i32) {
  %t = arith.constant dense<0> : tensor<4x4xi32>
  // expected-error @+1 {{cannot have "tilecpu.joined" here}}
  %r = tilecpu.pack %t panel 4 {tilecpu.joined} : tensor<4x4xi32> -> tensor<4x4xi32>
  tile.return
}

// -----

tile.kernel @too_many_rows_to_stream(%n: i32) {
  %t = arith.constant dense<0> : tensor<32x32xi32>
  %s = tilecpu.buffer %t "" : tensor<32x32xi32>
  // expected-error @+1 {{can stream at most 16 rows}}
  %r = tilecpu.product %t plus %s streamed(%t : tensor<32x32xi32>) to [%n, %n, %n] {band = 4 : i32, streamed_rows = 32 : i32} : tensor<32x32xi32> -> tensor<32x32xi32>
  tile.return
}

// -----

tile.kernel @planes_that_arithmetic_reads(%n: i32) {
  %t = arith.constant dense<0.0> : tensor<4x16xf32>
  // expected-error @+1 {{needs a table of lookups}}
  %s = tilecpu.buffer %t "" {planes = 2 : i32} : tensor<4x16xf32>
  %r = arith.addf %s, %s : tensor<4x16xf32>
  tile.return
}
