devices:
  ampere:
    gemm_efficiency: 0.8022           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 106.6            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03282          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.95           # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 6.02           # Time of an empty kernel on the device
    attention_efficiency: 0.7051      # Share of the peak for long flash attention
    attention_ramp_keys: 180.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8991  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.05        # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7155           # Share of the in-node link that a large collective gets
    link_latency_us: 9.05             # Time of an empty collective
    link_hop_us: 0.6683               # Latency of one ring step inside a node
    link_ramp_us: 26.52               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7995           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1               # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.96          # Share of the network that a large collective gets
    network_hop_us: 4.915             # Latency of one ring step between nodes
  blackwell:
    gemm_efficiency: 0.5095           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4653          # The same for 8-bit GEMMs
    gemm_ramp_depth: 99.34            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1068           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6786         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 6.753          # Time of an empty kernel on the device
    attention_efficiency: 0.4379      # Share of the peak for long flash attention
    attention_ramp_keys: 621.8        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8628  # Its backward rate over its forward rate
    link_efficiency: 0.744            # Share of the in-node link that a large collective gets
    link_latency_us: 8.617            # Time of an empty collective
    link_hop_us: 1.199                # Latency of one ring step inside a node
    link_ramp_us: 19.7                # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7325           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.007           # Speed-up of an 8-GPU all-reduce that the switch sums
  hopper:
    gemm_efficiency: 0.7871           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.78            # The same for 8-bit GEMMs
    gemm_ramp_depth: 64.72            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.06364          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8137         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 5.465          # Time of an empty kernel on the device
    attention_efficiency: 0.394       # Share of the peak for long flash attention
    attention_ramp_keys: 226.4        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8215  # Its backward rate over its forward rate
    link_efficiency: 0.8282           # Share of the in-node link that a large collective gets
    link_latency_us: 4.693            # Time of an empty collective
    link_hop_us: 0.7474               # Latency of one ring step inside a node
    link_ramp_us: 10.77               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7447           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.127           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.96          # Share of the network that a large collective gets
    network_hop_us: 5.152             # Latency of one ring step between nodes
stacks:
  megatron-core:
    attention_share: 1                # Share of the device's attention rate that the stack's kernels reach
    elementwise_traffic: 1.415        # Traffic of norms and activations, over the least
    loss_traffic: 1.495               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.9            # Traffic of the update, over the least
    kernel_launch_us: 62.96           # Host time to launch a kernel, framework included
    collective_launch_us: 113.1       # Host time to launch a collective
    pass_launch_us: 696.8             # Host time to start a forward or backward pass
    step_overhead_us: 5240            # Idle device time between steps
    pipeline_send_us: 50.8            # Time to set up and synchronise a pipeline send
    collective_share: 0.8938          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.5161           # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.1091           # The same for the ring of context parallelism
    dp_overlap_cost: 0.1702           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.2018           # The same for hidden pipeline sends
    expert_imbalance: 1.257           # Tokens on the busiest of many expert ranks, over the mean
    straggler_loss: 0.0018            # Slowdown from the slowest GPU, for each doubling of the job
  megatron-legacy:
    elementwise_traffic: 1.538        # Traffic of norms and activations, over the least
    softmax_traffic: 1.694            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.142          # Traffic of the update, over the least
    kernel_launch_us: 50              # Host time to launch a kernel, framework included
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 2945            # Idle device time between steps
    pipeline_send_us: 40.92           # Time to set up and synchronise a pipeline send
    collective_share: 0.9963          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2614           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.2824           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.6743           # The same for hidden pipeline sends
    straggler_loss: 0.002121          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    elementwise_traffic: 1.244        # Traffic of norms and activations, over the least
    softmax_traffic: 1.651            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1.056               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 57.87           # Host time to launch a kernel, framework included
    collective_launch_us: 39.39       # Host time to launch a collective
    pass_launch_us: 1797              # Host time to start a forward or backward pass
    step_overhead_us: 1431            # Idle device time between steps
    pipeline_send_us: 53              # Time to set up and synchronise a pipeline send
    collective_share: 0.9465          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.107   # The same for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 1                # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.4501           # The same for hidden data-parallel traffic
    straggler_loss: 0.005             # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    attention_share: 0.5146           # Share of the device's attention rate that the stack's kernels reach
    elementwise_traffic: 2.529        # Traffic of norms and activations, over the least
    loss_traffic: 2.102               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.207          # Traffic of the update, over the least
    step_overhead_us: 4610            # Idle device time between steps
    collective_share: 0.9964          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.521   # The same for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.3316           # The same for hidden data-parallel traffic
    straggler_loss: 0.003587          # Slowdown from the slowest GPU, for each doubling of the job
errors: []
