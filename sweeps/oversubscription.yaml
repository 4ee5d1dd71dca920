# What does a 4:1 spine cost four jobs on 512 H100s, when each is packed under a few leaves and when they are scattered?
#
#   ranksweep trace sweeps/oversubscription.yaml -o fabric.h5
#   ranksweep-report summary fabric.h5 --top 0
#   ranksweep-report hogging fabric.h5 --where 'scenario == 7'
cluster: 512 x h100-sxm
fabric:
  nodes_per_leaf: 4
  oversubscription: [1, 4]
  routing: [spray, ecmp]
  placement: [packed, random]
training: {seq_len: 4096, global_batch: 128}
jobs:
  - {name: dense, gpus: 128, model: llama-3-70b, layout: {tp: 8, pp: 4, sequence_parallel: true, zero: 1}}
  - {name: sharded, gpus: 128, model: llama-3-8b, layout: {zero: 3}}
  - {name: small, gpus: 128, model: llama-3-8b, layout: {zero: 1, dp_overlap: true}}
  - {name: experts, gpus: 128, model: qwen3-30b-a3b, layout: {ep: 32, zero: 1}}
trace: {steps: 5, noise: recorded, ranks: 0}
