# How much network does a mixture of experts need? One MoE and one dense model, as the rate for each GPU doubles.
#
# Expert parallelism sends every token to its experts and back, in every layer. The first report shows the winners
# keeping that traffic on NVLink, which on 8-GPU nodes takes a deep pipeline. The second shows what it costs once it
# must cross the network. The GB200 racks join 64 GPUs by NVLink, so there it never has to.
#
#   ranksweep run sweeps/moe-network.yaml -o moe.h5
#   ranksweep-report best moe.h5 --group-by model,cluster
#   ranksweep-report best moe.h5 --group-by cluster --where 'ep == 64'
model: [qwen3-235b-a22b, qwen3-32b]
cluster:
  - {device: h100-sxm, gpus: 256, network: {from: 25 Gb/s, to: 800 Gb/s, times: 2}}
  - {device: gb200, gpus: 256, link_domain: 64, network: [25 Gb/s, 400 Gb/s]}
training: {seq_len: 4096, global_batch: 2048}
layout:
  tp: [1, 2, 4]
  pp: [1, 2, 4, 8, 16]
  ep: [1, 8, 16, 32, 64]
  etp: 1
  vpp: [1, 2, 3, 4]
  ends_as_layers: auto
  micro_batch: [1, 2]
  sequence_parallel: true
  recompute: auto
  zero: 1
  dp_overlap: true
