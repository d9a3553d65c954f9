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
