// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{an array has 2 extents but 1 strides}}
tile.kernel @k(%a: !tile.array<f32, [?, ?], [1]>) {
  tile.return
}

// -----

// expected-error @below {{takes arrays and scalars, not 'tensor<4xf32>'}}
tile.kernel @k(%a: tensor<4xf32>) {
  tile.return
}

// -----

tile.kernel @k() {
  // expected-error @below {{must be tile with power-of-two extents}}
  %0 = tile.iota : tensor<1000xi32>
  tile.return
}

// -----

tile.kernel @k(%a: !tile.array<f32, [?], [1]>, %i: i32) {
  // expected-error @below {{moves 'f16' but the array holds 'f32'}}
  %0 = tile.load %a[%i] : !tile.array<f32, [?], [1]>[i32] -> tensor<4xf16>
  tile.return
}

// -----

tile.kernel @k(%a: !tile.array<f32, [?], [1]>, %x: f32) {
  %i = tile.iota : tensor<8xi32>
  // expected-error @below {{mixes the shapes of 'tensor<8xi32>' and 'tensor<4xf32>'}}
  %0 = tile.gather %a[%i] padding(%x : f32) : !tile.array<f32, [?], [1]>[tensor<8xi32>] -> tensor<4xf32>
  tile.return
}

// -----

tile.kernel @k(%x: f32) {
  %t = tile.splat %x : tensor<2x4xf32>
  // expected-error @below {{cannot turn 'tensor<2x4xf32>' into 'tensor<4x4xf32>'}}
  %0 = tile.broadcast %t : tensor<2x4xf32> -> tensor<4x4xf32>
  tile.return
}

// -----

tile.kernel @k(%x: f32) {
  %t = tile.splat %x : tensor<2x4xf32>
  // expected-error @below {{needs a permutation of 2 axes}}
  %0 = tile.permute %t, [0, 7] : tensor<2x4xf32> -> tensor<4x2xf32>
  tile.return
}

// -----

tile.kernel @k(%x: f32) {
  %t = tile.splat %x : tensor<4xf32>
  // expected-error @below {{needs a combiner from twice ('f32') to the same once}}
  %0 = tile.reduce %t over [0] : tensor<4xf32> -> tensor<1xf32> {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  tile.return
}

// -----

tile.kernel @k(%x: f32) {
  %t = tile.splat %x : tensor<2x4xf32>
  // expected-error @below {{cannot multiply}}
  %0 = tile.mma %t, %t, %t : tensor<2x4xf32>, tensor<2x4xf32> -> tensor<2x4xf32>
  tile.return
}

// -----

tile.kernel @k(%a: !tile.array<f32, [?], [1]>, %i: i32, %x: f32) {
  %0 = tile.splat %x : tensor<4xf32>
  // expected-error @below {{has no 'xor' for 'f32'}}
  %1 = tile.atomic xor relaxed device %0, %a[%i] : tensor<4xf32>, !tile.array<f32, [?], [1]>[i32]
  tile.return
}

// -----

tile.kernel @k(%a: !tile.array<f32, [?], [1]>, %i: i32, %x: f32) {
  %0 = tile.splat %x : tensor<4xf32>
  // expected-error @below {{needs an expected value}}
  %1 = tile.atomic compare_exchange acq_rel block %0, %a[%i] : tensor<4xf32>, !tile.array<f32, [?], [1]>[i32]
  tile.return
}

// -----

tile.kernel @k(%a: !tile.array<f32, [?], [1]>, %i: i64, %n: i32) {
  // expected-error @below {{needs 1 extents and strides of 'i32'}}
  %0 = tile.subarray %a offset %i extents [%n : i32] strides [] : !tile.array<f32, [?], [1]> -> !tile.array<f32, [?], [1]>
  tile.return
}

// -----

tile.kernel @k(%i: i32) {
  %0 = tile.iota : tensor<4xi32>
  // expected-error @below {{cannot turn 'tensor<4xi32>' into 'tensor<2xi32>'}}
  %1 = tile.extract %0 at %i along 0 : tensor<4xi32> -> tensor<2xi32>
  tile.return
}

// -----

tile.kernel @k() {
  %0 = tile.iota : tensor<4xi32>
  // expected-error @below {{needs an identity of each source's element type}}
  %1 = tile.scan %0 along 0 from [0.0 : f32] : tensor<4xi32> -> tensor<4xi32> {
  ^bb0(%a: i32, %b: i32):
    tile.yield %b : i32
  }
  tile.return
}

// -----

tile.kernel @k(%x: f64) {
  // expected-error @below {{has a format that does not match its arguments}}
  tile.print "%lld" (%x : f64)
  tile.return
}

// -----

// expected-error @below {{takes a divisor only for an integer, and as a power of two}}
tile.kernel @k(%n: i32 {tile.divisor = 12 : i64}) {
  tile.return
}

// -----

tile.kernel @k(%at: i64) {
  // expected-error @below {{gives an array of rank 0}}
  %0 = tile.from_address %at : !tile.array<f32, [?], [1]>
  tile.return
}

// -----

tile.kernel @k() {
  %0 = tile.iota : tensor<8xi32>
  // expected-error @below {{needs its tiles and all its results to have one shape}}
  %1 = tile.inline_ptx "mov.b32 $0, $1;" "=r,r" pack 1 (%0) : (tensor<8xi32>) -> tensor<4xi32>
  tile.return
}

// -----

tile.kernel @k() {
  %t = arith.constant dense<0> : tensor<2x2xi8>
  %sums = arith.constant dense<0.0> : tensor<2x2xf32>
  // expected-error @below {{needs equally many scales}}
  %0 = tile.mma %t, %t, %sums scales(%t : tensor<2x2xi8>) : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xf32>
  tile.return
}

// -----

// expected-error @below {{takes 'tile.small' only for an array}}
tile.kernel @k(%i: i32 {tile.small}) {
  tile.return
}

// -----

!vector = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !vector, %i: i32) {
  // expected-error @below {{has a tile of rank 2 for an array of rank 1}}
  %0 = tile.load %a[%i] : !vector[i32] -> tensor<2x2xf32>
  tile.return
}

// -----

!vector = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !vector, %i: i32) {
  // expected-error @below {{pads 'tensor<2xf32>' with 'f64'}}
  %0 = tile.load %a[%i] padding(0.0 : f64) : !vector[i32] -> tensor<2xf32>
  tile.return
}

// -----

!vector = !tile.array<f32, [?], [1]>
tile.kernel @k(%a: !vector, %i: i32) {
  // expected-error @below {{which is not a number}}
  %0 = tile.load %a[%i] padding("zero") : !vector[i32] -> tensor<2xf32>
  tile.return
}

// -----

tile.kernel @k() {
  // expected-error @below {{has rank 1, not}}
  %0 = tile.iota : tensor<2x2xi32>
  tile.return
}

// -----

tile.kernel @k() {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{needs one element, not}}
  %0 = tile.item %t : tensor<4xi32>
  tile.return
}

// -----

tile.kernel @k(%i: i32) {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{needs an axis below 1}}
  %0 = tile.extract %t at %i along 1 : tensor<4xi32> -> tensor<1xi32>
  tile.return
}

// -----

tile.kernel @k() {
  %t = tile.iota : tensor<4xi32>
  // expected-error @below {{needs ascending axes below 1}}
  %0 = tile.reduce %t over [1] : tensor<4xi32> -> tensor<1xi32> {
  ^bb0(%x: i32, %y: i32):
    tile.yield %x : i32
  }
  tile.return
}

// -----

tile.kernel @k() {
  %t = tile.iota : tensor<4xi32>
  %u = tile.iota : tensor<8xi32>
  // expected-error @below {{takes tiles of one shape}}
  tile.probe 1(%t, %u : tensor<4xi32>, tensor<8xi32>)
  tile.return
}

// -----

tile.kernel @k(%x: f32) {
  // expected-error @below {{cannot hold float16}}
  %0 = tile.convert %x "float16" to "float32" nearest_even : f32 -> f32
  tile.return
}
