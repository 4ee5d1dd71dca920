# A100s with H100s: does it pay to join an old pool to a new one, and how fast a link must join them?
#
# With `placement: stages` only activations cross the link, and a balanced split gives the faster pool more layers.
# With `placement: replicas` each pool takes a share of the batch, and all the gradients cross. Set the mix's
# `tokens_per_s` against the H100s alone, and against the sum of the two pools.
#
#   ranksweep run sweeps/a100-with-h100.yaml -o mixed.h5
#   ranksweep-report best mixed.h5 --group-by cluster,placement
model: llama-3-70b
cluster:
  - 64 x a100-sxm-80gb
  - 64 x h100-sxm
  - {pools: 64 x a100-sxm-80gb + 64 x h100-sxm, pool_link: [1 Gb/s, 10 Gb/s, 200 Gb/s]}
training: {seq_len: 8192, global_batch: 512}
layout:
  tp: [4, 8]
  pp: [2, 4, 8, 16]
  vpp: [1, 2, 4]
  placement: [stages, replicas]
  split: [even, balanced]
  sequence_parallel: true
  tp_overlap: true
  recompute: auto
  zero: 1
  dp_overlap: true
