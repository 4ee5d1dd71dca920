devices:
  a100-sxm-40gb:
    gemm_efficiency: 0.87             # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 93.03            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03435          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.933          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 9.266          # Time of an empty kernel on the device
    attention_efficiency: 0.6695      # Share of the peak for long flash attention
    attention_ramp_keys: 243.1        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9052  # Its backward rate over its forward rate
    link_efficiency: 0.8156           # Share of the in-node link that a large collective gets
    link_latency_us: 9.174            # Time of an empty collective
    link_hop_us: 0.6632               # Latency of one ring step inside a node
    link_ramp_us: 27.61               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.8125           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.022           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.848         # Share of the network that a large collective gets
    network_hop_us: 5.04              # Latency of one ring step between nodes
  ampere:
    gemm_efficiency: 0.8227           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 110.6            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.0356           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8633         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 9.333          # Time of an empty kernel on the device
    attention_efficiency: 0.6902      # Share of the peak for long flash attention
    attention_ramp_keys: 194.4        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9332  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.06013     # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7466           # Share of the in-node link that a large collective gets
    link_latency_us: 9.264            # Time of an empty collective
    link_hop_us: 0.6387               # Latency of one ring step inside a node
    link_ramp_us: 26                  # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7949           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1               # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.9455        # Share of the network that a large collective gets
    network_hop_us: 4.892             # Latency of one ring step between nodes
  blackwell:
    gemm_efficiency: 0.5112           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4653          # The same for 8-bit GEMMs
    gemm_ramp_depth: 99.22            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1074           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6733         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 7.329          # Time of an empty kernel on the device
    attention_efficiency: 0.4367      # Share of the peak for long flash attention
    attention_ramp_keys: 682.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8622  # Its backward rate over its forward rate
    link_efficiency: 0.7396           # Share of the in-node link that a large collective gets
    link_latency_us: 8.881            # Time of an empty collective
    link_hop_us: 1.26                 # Latency of one ring step inside a node
    link_ramp_us: 21.24               # Time scale on which a collective's pipeline of chunks fills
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
    gemm_efficiency: 0.7935           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.78            # The same for 8-bit GEMMs
    gemm_ramp_depth: 64.16            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.06297          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8168         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 5.279          # Time of an empty kernel on the device
    attention_efficiency: 0.3951      # Share of the peak for long flash attention
    attention_ramp_keys: 161.5        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8079  # Its backward rate over its forward rate
    link_efficiency: 0.8253           # Share of the in-node link that a large collective gets
    link_latency_us: 4.677            # Time of an empty collective
    link_hop_us: 0.7493               # Latency of one ring step inside a node
    link_ramp_us: 10.66               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7387           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.138           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8716        # Share of the network that a large collective gets
    network_hop_us: 4.999             # Latency of one ring step between nodes
stacks:
  megatron-core:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 1                # The same for its flash attention
    elementwise_traffic: 1.468        # Traffic of norms and activations, over the least
    loss_traffic: 1.663               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.907          # Traffic of the update, over the least
    kernel_launch_us: 62.44           # Host time to launch a kernel, framework included
    collective_launch_us: 112.8       # Host time to launch a collective
    pass_launch_us: 687.7             # Host time to start a forward or backward pass
    step_overhead_us: 5302            # Idle device time between steps
    pipeline_send_us: 51.2            # Time to set up and synchronise a pipeline send
    collective_share: 0.982           # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.6181           # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.09484          # The same for the ring of context parallelism
    dp_overlap_cost: 0.1648           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.1785           # The same for hidden pipeline sends
    expert_imbalance: 1.274           # Tokens on the busiest of many expert ranks, over the mean
    straggler_loss: 0.001628          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-legacy:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1.467        # Traffic of norms and activations, over the least
    softmax_traffic: 1.504            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.2            # Traffic of the update, over the least
    kernel_launch_us: 50              # Host time to launch a kernel, framework included
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 2958            # Idle device time between steps
    pipeline_send_us: 88.66           # Time to set up and synchronise a pipeline send
    collective_share: 0.9867          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2509           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.251            # The same for hidden data-parallel traffic
    pp_overlap_cost: 1                # The same for hidden pipeline sends
    straggler_loss: 0.005458          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    gemm_share: 0.9227                # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1            # Traffic of norms and activations, over the least
    softmax_traffic: 1.201            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 2.466               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 57.74           # Host time to launch a kernel, framework included
    collective_launch_us: 36.72       # Host time to launch a collective
    pass_launch_us: 1643              # Host time to start a forward or backward pass
    step_overhead_us: 1743            # Idle device time between steps
    pipeline_send_us: 56.17           # Time to set up and synchronise a pipeline send
    collective_share: 1               # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.1128  # The same for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.8082           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.3799           # The same for hidden data-parallel traffic
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.5236           # The same for its flash attention
    elementwise_traffic: 2.806        # Traffic of norms and activations, over the least
    loss_traffic: 1.603               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.214          # Traffic of the update, over the least
    step_overhead_us: 4857            # Idle device time between steps
    collective_share: 0.9992          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.5964  # The same for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.3598           # The same for hidden data-parallel traffic
    straggler_loss: 0.004291          # Slowdown from the slowest GPU, for each doubling of the job
errors:
  - {device: a100-sxm-40gb, stack: megatron-deepspeed, runs: 126, mean_error: 0.103}
  - {device: a100-sxm-40gb, stack: pytorch-fsdp, runs: 47, mean_error: 0.024}
  - {device: a100-sxm-80gb, stack: megatron-legacy, runs: 67, mean_error: 0.029}
  - {device: a100-sxm-80gb, stack: megatron-deepspeed, runs: 89, mean_error: 0.126}
  - {device: a100-sxm-80gb, stack: pytorch-fsdp, runs: 39, mean_error: 0.06}
  - {device: b200, stack: megatron-core, runs: 22, mean_error: 0.054}
  - {device: h100-sxm, stack: megatron-core, runs: 53, mean_error: 0.065}
  - {device: h100-sxm, stack: pytorch-fsdp, runs: 49, mean_error: 0.047}
