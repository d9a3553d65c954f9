!array = !tile.array<f32, [?], [1]>

tile.kernel @copy(%from: !array, %to: !array) {
  %i = tile.block_id 0
  %t = tile.load %from[%i] : !array[i32] -> tensor<128xf32>
  tile.store %t, %to[%i] : tensor<128xf32>, !array[i32]
  tile.return
}
