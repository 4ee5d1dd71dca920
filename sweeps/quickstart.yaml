# Three open models on three kinds of GPU: which layout is fastest, and what holds the others back?
model: [llama-3-8b, llama-3-70b, mixtral-8x7b]
cluster:
  pools:
    - {device: [a100-sxm-80gb, h100-sxm, mi300x], gpus: [128, 256]}
training: {seq_len: 8192, global_batch: 512}
layout:
  tp: [1, 2, 4, 8]
  pp: [1, 2, 4, 8]
  vpp: [1, 2, 4]
  ep: [1, 8]
  micro_batch: [1, 2, 4]
  sequence_parallel: true
  tp_overlap: [false, true]
  recompute: [none, selective, full]
  zero: [0, 1]
  dp_overlap: [false, true]
