devices:
  a100-sxm-40gb:
    gemm_efficiency: 0.87             # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 92.54            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03432          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.9326         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 9.259          # Time of an empty kernel on the device
    attention_efficiency: 0.6681      # Share of the peak for long flash attention
    attention_ramp_keys: 240.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9055  # Its backward rate over its forward rate
    link_efficiency: 0.8158           # Share of the in-node link that a large collective gets
    link_latency_us: 9.178            # Time of an empty collective
    link_hop_us: 0.6632               # Latency of one ring step inside a node
    link_ramp_us: 27.62               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.8126           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.022           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.848         # Share of the network that a large collective gets
    network_hop_us: 5.039             # Latency of one ring step between nodes
  ampere:
    gemm_efficiency: 0.8233           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 110.9            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.0356           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8616         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 9.361          # Time of an empty kernel on the device
    attention_efficiency: 0.6887      # Share of the peak for long flash attention
    attention_ramp_keys: 192.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9335  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.06007     # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7472           # Share of the in-node link that a large collective gets
    link_latency_us: 9.265            # Time of an empty collective
    link_hop_us: 0.6386               # Latency of one ring step inside a node
    link_ramp_us: 25.98               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7948           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1               # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.943         # Share of the network that a large collective gets
    network_hop_us: 4.891             # Latency of one ring step between nodes
  blackwell:
    gemm_efficiency: 0.5114           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4653          # The same for 8-bit GEMMs
    gemm_ramp_depth: 99.23            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1074           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6731         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 7.327          # Time of an empty kernel on the device
    attention_efficiency: 0.4367      # Share of the peak for long flash attention
    attention_ramp_keys: 675.1        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8622  # Its backward rate over its forward rate
    link_efficiency: 0.7395           # Share of the in-node link that a large collective gets
    link_latency_us: 8.882            # Time of an empty collective
    link_hop_us: 1.26                 # Latency of one ring step inside a node
    link_ramp_us: 21.25               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7336           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.011           # Speed-up of an 8-GPU all-reduce that the switch sums
  cdna3:
    gemm_efficiency: 0.6027           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 101.1            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1002           # Waves of tiles that a GEMM's last, part-filled wave loses
    kernel_latency_us: 4.003          # Time of an empty kernel on the device
  cdna4:
    gemm_efficiency: 0.6411           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 100.8            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1003           # Waves of tiles that a GEMM's last, part-filled wave loses
    kernel_latency_us: 4.01           # Time of an empty kernel on the device
  hopper:
    gemm_efficiency: 0.7955           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.78            # The same for 8-bit GEMMs
    gemm_ramp_depth: 64.05            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.06287          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8173         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 5.268          # Time of an empty kernel on the device
    attention_efficiency: 0.3942      # Share of the peak for long flash attention
    attention_ramp_keys: 164.4        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8091  # Its backward rate over its forward rate
    link_efficiency: 0.8235           # Share of the in-node link that a large collective gets
    link_latency_us: 4.672            # Time of an empty collective
    link_hop_us: 0.7496               # Latency of one ring step inside a node
    link_ramp_us: 10.65               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7388           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.138           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8719        # Share of the network that a large collective gets
    network_hop_us: 4.995             # Latency of one ring step between nodes
stacks:
  megatron-core:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 1                # The same for its flash attention
    elementwise_traffic: 1.473        # Traffic of norms and activations, over the least
    loss_traffic: 1.682               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.904          # Traffic of the update, over the least
    kernel_launch_us: 62.16           # Host time to launch a kernel, framework included
    collective_launch_us: 112.4       # Host time to launch a collective
    pass_launch_us: 688.9             # Host time to start a forward or backward pass
    step_overhead_us: 5282            # Idle device time between steps
    pipeline_send_us: 50.35           # Time to set up and synchronise a pipeline send
    collective_share: 0.9811          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.621            # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.09387          # The same for the ring of context parallelism
    dp_overlap_cost: 0.1636           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.1688           # The same for hidden pipeline sends
    expert_imbalance: 1.276           # Tokens on the busiest of many expert ranks, over the mean
    straggler_loss: 0.0016            # Slowdown from the slowest GPU, for each doubling of the job
  megatron-legacy:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1.467        # Traffic of norms and activations, over the least
    softmax_traffic: 1.5              # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.199          # Traffic of the update, over the least
    kernel_launch_us: 49.96           # Host time to launch a kernel, framework included
    collective_launch_us: 99.91       # Host time to launch a collective
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 2955            # Idle device time between steps
    pipeline_send_us: 88.3            # Time to set up and synchronise a pipeline send
    collective_share: 0.9869          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2513           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.2501           # The same for hidden data-parallel traffic
    pp_overlap_cost: 1                # The same for hidden pipeline sends
    straggler_loss: 0.005509          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    gemm_share: 0.9224                # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1            # Traffic of norms and activations, over the least
    softmax_traffic: 1.196            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 2.616               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 57.88           # Host time to launch a kernel, framework included
    collective_launch_us: 36.88       # Host time to launch a collective
    pass_launch_us: 1597              # Host time to start a forward or backward pass
    step_overhead_us: 1723            # Idle device time between steps
    pipeline_send_us: 56.51           # Time to set up and synchronise a pipeline send
    collective_share: 1               # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.1131  # The same for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.7948           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.3807           # The same for hidden data-parallel traffic
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.5246           # The same for its flash attention
    elementwise_traffic: 2.809        # Traffic of norms and activations, over the least
    loss_traffic: 1.604               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.214          # Traffic of the update, over the least
    step_overhead_us: 4842            # Idle device time between steps
    collective_share: 0.9992          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.5868  # The same for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.3619           # The same for hidden data-parallel traffic
    straggler_loss: 0.004247          # Slowdown from the slowest GPU, for each doubling of the job
errors:
  - {device: a100-sxm-40gb, stack: megatron-deepspeed, runs: 126, mean_error: 0.103}
  - {device: a100-sxm-40gb, stack: pytorch-fsdp, runs: 47, mean_error: 0.024}
  - {device: a100-sxm-80gb, stack: megatron-legacy, runs: 67, mean_error: 0.028}
  - {device: a100-sxm-80gb, stack: megatron-deepspeed, runs: 89, mean_error: 0.125}
  - {device: a100-sxm-80gb, stack: pytorch-fsdp, runs: 39, mean_error: 0.06}
  - {device: b200, stack: megatron-core, runs: 22, mean_error: 0.054}
  - {device: h100-sxm, stack: megatron-core, runs: 53, mean_error: 0.065}
  - {device: h100-sxm, stack: pytorch-fsdp, runs: 49, mean_error: 0.05}
