# Long context: what does it take to train on sequences from 8K to a million tokens?
#
# Activations grow with the sequence and attention's arithmetic with its square. Follow `cp`, `cp_comm` and `recompute`
# among the winners as `seq_len` doubles. `tokens_per_s` falls, while `mfu`, which counts attention, need not.
#
#   ranksweep run sweeps/long-context.yaml -o context.h5
#   ranksweep-report best context.h5 --group-by seq_len
model: llama-3-8b
cluster: 256 x h100-sxm
training: {seq_len: {from: 8192, to: 1048576, times: 2}, global_batch: 128}
layout:
  tp: [1, 2, 4, 8]
  pp: [1, 2, 4]
  cp: auto
  cp_comm: auto
  sequence_parallel: true
  tp_overlap: true
  recompute: auto
  zero: 1
  dp_overlap: true
keep: {best: 3}
