# A corpus of traces: one model in several layouts, each with two seeds of jitter and with one slow GPU.
#
#   ranksweep trace sweeps/corpus.yaml --dry-run
#   ranksweep trace sweeps/corpus.yaml -o corpus.h5
model: llama-3-8b
cluster: 32 x h100-sxm
training: {seq_len: 4096, global_batch: 64}
layout:
  tp: [2, 4]
  pp: [1, 2, 4]
  vpp: [1, 2]
  sequence_parallel: true
  zero: 1
  dp_overlap: true
trace:
  steps: 2
  jitter: 2%
  seed: [1, 2]
  stragglers: [{rank: 17, slowdown: 1.3}]
