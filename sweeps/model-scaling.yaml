# Scaling a model family: over how many H100s can each Llama spread before it wastes them?
#
# The batch is fixed, so more GPUs mean fewer microbatches for each. Along each model's clusters `train_days` shrinks,
# but `mfu` falls and `gpu_hours` grows in the end, soonest for the small models.
#
#   ranksweep run sweeps/model-scaling.yaml -o scaling.h5
#   ranksweep-report best scaling.h5 --group-by model,gpus
model: [llama-3.2-3b, llama-3-8b, llama-3-70b, llama-3.1-405b]
cluster: {device: h100-sxm, gpus: {from: 128, to: 8192, times: 4}}
training: {seq_len: 8192, global_batch: 2048, tokens: 15T}
layout:
  tp: [1, 2, 4, 8]
  pp: [1, 2, 4, 8, 16]
  cp: [1, 2, 4]
  vpp: [1, 2, 4, 8]
  ends_as_layers: auto  # With the embedding and the loss, the 405B's 126 layers make 128.
  micro_batch: [1, 2]
  sequence_parallel: true
  tp_overlap: true
  recompute: auto
  zero: 1
  dp_overlap: true
keep: {best: 3}
