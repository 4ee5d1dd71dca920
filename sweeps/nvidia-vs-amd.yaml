# NVIDIA against AMD: the same job on two generations of each, in bf16 and fp8.
#
# More memory lets a model run with less tensor parallelism, which matters most on AMD's point-to-point links: compare
# `tp` and `pp` among the winners. The prices are placeholders for your own. Measured runs on AMD are
# fewer, and the model misses them by more, so take small differences as ties.
#
#   ranksweep run sweeps/nvidia-vs-amd.yaml -o vendors.h5
#   ranksweep-report best vendors.h5 --group-by device,dtype --by cost_per_billion_tokens --headroom 8%
model: llama-3-70b
devices:
  h100-sxm: {price: 2.5}
  b200: {price: 5}
  mi300x: {price: 2.5}
  mi355x: {price: 5}
cluster: {device: [h100-sxm, b200, mi300x, mi355x], gpus: 256}
training: {seq_len: 8192, global_batch: 512, dtype: [bf16, fp8], tokens: 1T}
layout:
  tp: [1, 2, 4, 8]
  pp: [1, 2, 4, 8, 16]
  cp: [1, 2]
  vpp: auto
  micro_batch: [1, 2]
  sequence_parallel: true
  tp_overlap: auto
  recompute: auto
  zero: 1
  dp_overlap: true
