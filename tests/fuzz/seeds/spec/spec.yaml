model: [gpt3-125m, {parameters: 1B, experts: 4}, &m {name: "a b", layers: [2, 4], hidden: 64, heads: 4}, {<<: *m, ffn: 8}]
devices: {mine: {base: h200, memory: 9 GiB, compute: {fp8: 1 PFLOPS}}}
cluster: [8 x mine + 8 x b200, {device: mi300x, gpus: {from: 4, to: 8, times: 2}, network: 1 Gb/s, price: 2}]
training: {seq_len: 64, global_batch: 8, dtype: [bf16, fp8], failure_rate: 1/y, tokens: 1T}
layout: {tp: auto, split: [even, {layers: [1, 1]}]}
keep: {best: 2}
trace: {jitter: 2%, ranks: "0-3,7", stragglers: [{rank: 1, slowdown: 2}], slow_links: [{node: 0, slowdown: 2}]}
profile: {devices: {hopper: {gemm_efficiency: 0.5}}, errors: [{device: h200, stack: fsdp, runs: 1, mean_error: 1%}]}
