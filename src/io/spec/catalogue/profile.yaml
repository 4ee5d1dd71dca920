devices:
  a10:
    gemm_efficiency: 0.782            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.617       # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-40gb:
    gemm_efficiency: 0.614            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.484       # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-80gb:
    gemm_efficiency: 0.684            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.54        # Share of the peak for long flash attention, with the vendor's kernels
  a100-sxm-40gb:
    gemm_efficiency: 0.8686           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.8908         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6248      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7891           # Share of the in-node link that a large collective gets
    host_slowdown: 0.914              # Time of a launch on its usual host, over the stack's figure
  a100-sxm-80gb:
    gemm_efficiency: 0.7653           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.8685         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6668      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7796           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9293             # Time of a launch on its usual host, over the stack's figure
  a30:
    gemm_efficiency: 0.701            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.553       # Share of the peak for long flash attention, with the vendor's kernels
  a40:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  ada-geforce:
    gemm_efficiency: 0.9936           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 98.16            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.09821          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.9355         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.952          # Time of an empty kernel on the device
    attention_ramp_keys: 254.5        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9048  # Its backward rate over its forward rate
    flash2_efficiency: 0.6212         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  ampere:
    gemm_efficiency: 0.8134           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 93.23            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03383          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8677         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 8.144          # Time of an empty kernel on the device
    attention_efficiency: 0.642       # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 197.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9203  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.05876     # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7861           # Share of the in-node link that a large collective gets
    link_latency_us: 9.307            # Time of an empty collective
    link_hop_us: 0.6739               # Latency of one ring step inside a node
    link_ramp_us: 26.56               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.8063           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.023           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8993        # Share of the network that a large collective gets
    network_hop_us: 5.121             # Latency of one ring step between nodes
    softmax_head_dim: 17.37           # Head width whose products take as long as attention's softmax
    host_slowdown: 0.9273             # Time of a launch on its usual host, over the stack's figure
  b200:
    gemm_efficiency: 0.5887           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6909          # The same for 8-bit GEMMs
    memory_efficiency: 0.6611         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5627      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7761           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5735          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.022              # Time of a launch on its usual host, over the stack's figure
  b300:
    gemm_efficiency: 0.6337           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6966          # The same for 8-bit GEMMs
    memory_efficiency: 0.6452         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5697      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7859           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9745             # Time of a launch on its usual host, over the stack's figure
  blackwell:
    gemm_efficiency: 0.6516           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7077          # The same for 8-bit GEMMs
    gemm_ramp_depth: 45.3             # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1025           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6512         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 2.511          # Time of an empty kernel on the device
    attention_efficiency: 0.5703      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 632.9        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8239  # Its backward rate over its forward rate
    link_efficiency: 0.7862           # Share of the in-node link that a large collective gets
    link_latency_us: 8.126            # Time of an empty collective
    link_hop_us: 1.109                # Latency of one ring step inside a node
    link_ramp_us: 13.94               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7097           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.061           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8452        # Share of the network that a large collective gets
    network_hop_us: 5.384             # Latency of one ring step between nodes
    gemm4_efficiency: 0.589           # Share of the peak that a large 4-bit GEMM sustains
    scaled_gemm_share: 0.9154         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    attention8_speedup: 1.54          # Rate of attention in FP8, over that in 16 bits
    dispatch_link_share: 0.6826       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 1.149     # The same on the network
    host_link_efficiency: 0.75        # Share of the host link that a copy gets
    gemm8_ramp_depth: 258             # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 154             # Head width whose products take as long as attention's softmax
    wide_head_share: 1.3              # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.922         # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 1.014             # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.549             # Time that each further expert adds to it
    early_gemm_share: 0.8806          # On a device with FP4, the rate of GEMMs before 2025-09 over the newest
    early_attention_share: 0.7568     # The same for the vendor's attention
    graph_latency_share: 0.5883       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 1.086              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.23                 # Memory of the context and the libraries' kernels
    communicator_gib: 0.6152          # Buffers of each group of ranks
  cdna1:
    gemm_efficiency: 0.402            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4163          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.71            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1599           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.656          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.46          # Time of an empty kernel on the device
    attention_efficiency: 0.4393      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 801.7        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8175  # Its backward rate over its forward rate
    link_efficiency: 0.7412           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.995             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8549         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.6           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4854         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.002              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna2:
    gemm_efficiency: 0.402            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4163          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.71            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1599           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.656          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.46          # Time of an empty kernel on the device
    attention_efficiency: 0.4393      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 801.7        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8175  # Its backward rate over its forward rate
    link_efficiency: 0.7412           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.995             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8549         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.6           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4854         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.002              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna3:
    gemm_efficiency: 0.402            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4163          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.71            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1599           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.656          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.46          # Time of an empty kernel on the device
    attention_efficiency: 0.4393      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 801.7        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8175  # Its backward rate over its forward rate
    link_efficiency: 0.7412           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.995             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8549         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.6           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4854         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.002              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna4:
    gemm_efficiency: 0.6163           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7114          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.44            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.157            # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6574         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 15.86          # Time of an empty kernel on the device
    attention_efficiency: 0.4511      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 563.5        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8326  # Its backward rate over its forward rate
    link_efficiency: 0.7273           # Share of the in-node link that a large collective gets
    link_latency_us: 7.992            # Time of an empty collective
    link_hop_us: 1.007                # Latency of one ring step inside a node
    link_ramp_us: 10.49               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.8472        # Share of the network that a large collective gets
    network_hop_us: 5.004             # Latency of one ring step between nodes
    dispatch_link_share: 0.9903       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    gemm8_ramp_depth: 115.5           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 47.27           # Head width whose products take as long as attention's softmax
    wide_head_share: 0.4643           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.8125        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.8795            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 6.239             # Time that each further expert adds to it
    host_slowdown: 1.393              # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.6611               # Memory of the context and the libraries' kernels
    communicator_gib: 8.002           # Buffers of each group of ranks
  gb200:
    gemm_efficiency: 0.6619           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6488          # The same for 8-bit GEMMs
    memory_efficiency: 0.5937         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5446      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7824           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.6127          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.317              # Time of a launch on its usual host, over the stack's figure
  gb300:
    gemm_efficiency: 0.6733           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.8145          # The same for 8-bit GEMMs
    memory_efficiency: 0.6812         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.601       # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7858           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5879          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.075              # Time of a launch on its usual host, over the stack's figure
  h100-hbm2e-500w:
    gemm_efficiency: 0.7971           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7407          # The same for 8-bit GEMMs
    memory_efficiency: 0.8454         # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8136           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.4722         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  h100-nvl:
    gemm_efficiency: 0.644            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.575           # The same for 8-bit GEMMs
    attention_efficiency: 0.475       # Share of the peak for long flash attention, with the vendor's kernels
  h100-pcie:
    gemm_efficiency: 0.632            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.564           # The same for 8-bit GEMMs
    attention_efficiency: 0.466       # Share of the peak for long flash attention, with the vendor's kernels
  h100-sxm:
    gemm_efficiency: 0.7985           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.694           # The same for 8-bit GEMMs
    memory_efficiency: 0.82           # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5844      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.8133           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5591         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 0.8229             # Time of a launch on its usual host, over the stack's figure
  h20:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.85            # The same for 8-bit GEMMs
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  h200:
    gemm_efficiency: 0.7946           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7067          # The same for 8-bit GEMMs
    memory_efficiency: 0.8117         # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8189           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5124         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  hopper:
    gemm_efficiency: 0.7954           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7102          # The same for 8-bit GEMMs
    gemm_ramp_depth: 121.6            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.05501          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8126         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.039          # Time of an empty kernel on the device
    attention_efficiency: 0.5866      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 142          # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8633  # Its backward rate over its forward rate
    link_efficiency: 0.8188           # Share of the in-node link that a large collective gets
    link_latency_us: 4.571            # Time of an empty collective
    link_hop_us: 0.767                # Latency of one ring step inside a node
    link_ramp_us: 10.57               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7508           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.101           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8502        # Share of the network that a large collective gets
    network_hop_us: 5.107             # Latency of one ring step between nodes
    scaled_gemm_share: 0.842          # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    dispatch_link_share: 0.7994       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 0.8813    # The same on the network
    gemm8_ramp_depth: 173.4           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    power_exponent: 0.5407            # Under a power limit, rates of arithmetic follow this power of it
    flash2_efficiency: 0.5174         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 29.3            # Head width whose products take as long as attention's softmax
    wide_head_share: 0.6083           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.9681        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.9096            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.503             # Time that each further expert adds to it
    graph_latency_share: 0.6198       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 0.8444             # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.3478               # Memory of the context and the libraries' kernels
    communicator_gib: 0.3778          # Buffers of each group of ranks
  mi100:
    gemm_efficiency: 0.689            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.713           # The same for 8-bit GEMMs
  mi210:
    gemm_efficiency: 0.697            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.722           # The same for 8-bit GEMMs
  mi250:
    gemm_efficiency: 0.669            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.692           # The same for 8-bit GEMMs
  mi250x:
    gemm_efficiency: 0.646            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.669           # The same for 8-bit GEMMs
  mi250x-gcd:
    gemm_efficiency: 0.646            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.669           # The same for 8-bit GEMMs
  mi300a:
    gemm_efficiency: 0.364            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.377           # The same for 8-bit GEMMs
    attention_efficiency: 0.398       # Share of the peak for long flash attention, with the vendor's kernels
  mi300x:
    gemm_efficiency: 0.3192           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4154          # The same for 8-bit GEMMs
    memory_efficiency: 0.6304         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.433       # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7395           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.4692         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 1.002              # Time of a launch on its usual host, over the stack's figure
  mi325x:
    gemm_efficiency: 0.4077           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4477          # The same for 8-bit GEMMs
    memory_efficiency: 0.67           # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4537      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7416           # Share of the in-node link that a large collective gets
  mi350x:
    gemm_efficiency: 0.6162           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.688           # The same for 8-bit GEMMs
    memory_efficiency: 0.6482         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4435      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7272           # Share of the in-node link that a large collective gets
  mi355x:
    gemm_efficiency: 0.5857           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7464          # The same for 8-bit GEMMs
    memory_efficiency: 0.6651         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4618      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7242           # Share of the in-node link that a large collective gets
    host_slowdown: 1.471              # Time of a launch on its usual host, over the stack's figure
  rtx-4090:
    gemm_efficiency: 1.039            # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.95           # Share of the memory bandwidth that a kernel gets
    flash2_efficiency: 0.6247         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
stacks:
  megatron-core:
    gemm_share: 0.9939                # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 1.076            # The same for its flash attention
    elementwise_traffic: 2.338        # Traffic of norms and activations, over the least
    loss_traffic: 1.268               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.374          # Traffic of the update, over the least
    kernel_launch_us: 61.62           # Host time to launch a kernel, framework included
    collective_launch_us: 294.6       # Host time to launch a collective
    pass_launch_us: 1075              # Host time to start a forward or backward pass
    step_overhead_us: 4694            # Idle device time between steps
    pipeline_send_us: 52.12           # Time to set up and synchronise a pipeline send
    collective_share: 0.9379          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.6256           # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.08069          # The same for the ring of context parallelism
    dp_overlap_cost: 0.2513           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.1397           # The same for hidden pipeline sends
    expert_imbalance: 1.56            # Tokens on the busiest of many expert ranks, over the mean, for a sparse router
    straggler_loss: 0.001328          # Slowdown from the slowest GPU, for each doubling of the job
    ep_overlap_cost: 0.09401          # Compute time lost for each second of hidden expert traffic, beside the multiprocessors that it takes
    cast_traffic: 0.4979              # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 2.037            # Traffic of sorting tokens by expert, over that of separate copies
    unfused_routing_cost: 1           # Factor on routing's traffic and launches before they were fused
    routing_launch_us: 474.8          # Host time to route a layer's tokens, in each pass
    expert_launch_us: 28.87           # Host time for each expert in a GEMM, and again in its cast
    expert_sync_us: 389.2             # Idle device time while the host reads the experts' token counts
    paired_launch_cost: 1.425         # Factor on a layer's launches when two microbatches' passes are paired
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.0601           # Memory that the allocator holds unused, over activations and buffers
  megatron-legacy:
    gemm_share: 1.068                 # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1.376        # Traffic of norms and activations, over the least
    softmax_traffic: 1.618            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.206          # Traffic of the update, over the least
    kernel_launch_us: 50.01           # Host time to launch a kernel, framework included
    collective_launch_us: 100         # Host time to launch a collective
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 3131            # Idle device time between steps
    pipeline_send_us: 105.6           # Time to set up and synchronise a pipeline send
    collective_share: 0.9716          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2813           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.2899           # The same for hidden data-parallel traffic
    pp_overlap_cost: 1                # The same for hidden pipeline sends
    straggler_loss: 0.00443           # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    gemm_share: 0.9515                # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1            # Traffic of norms and activations, over the least
    softmax_traffic: 1.143            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1.642               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 63.55           # Host time to launch a kernel, framework included
    collective_launch_us: 41.1        # Host time to launch a collective
    pass_launch_us: 1528              # Host time to start a forward or backward pass
    step_overhead_us: 1891            # Idle device time between steps
    pipeline_send_us: 54.64           # Time to set up and synchronise a pipeline send
    collective_share: 1.074           # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.1172  # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.3886           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.3487           # The same for hidden data-parallel traffic
    straggler_loss: 0.009624          # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    gemm_share: 1.016                 # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.5506           # The same for its flash attention
    elementwise_traffic: 2.935        # Traffic of norms and activations, over the least
    loss_traffic: 1.391               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.209          # Traffic of the update, over the least
    step_overhead_us: 4088            # Idle device time between steps
    collective_share: 0.9967          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.6254  # The same on the network for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.39             # The same for hidden data-parallel traffic
    straggler_loss: 0.004073          # Slowdown from the slowest GPU, for each doubling of the job
    cast_traffic: 1.109               # Traffic of the casts to a narrow dtype, over that of separate kernels
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
  torchtitan:
    gemm_share: 0.9366                # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.9375           # The same for its flash attention
    elementwise_traffic: 3.805        # Traffic of norms and activations, over the least
    loss_traffic: 1.648               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.991          # Traffic of the update, over the least
    kernel_launch_us: 50.02           # Host time to launch a kernel, framework included
    collective_launch_us: 100.1       # Host time to launch a collective
    step_overhead_us: 3682            # Idle device time between steps
    pipeline_send_us: 50.07           # Time to set up and synchronise a pipeline send
    collective_share: 0.9402          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.7574           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.1601           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.3015           # The same for hidden pipeline sends
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
    compiled_traffic: 1.726           # Traffic of norms and activations under torch.compile
    cast_traffic: 1.316               # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 3.771            # Traffic of sorting tokens by expert, over that of separate copies
    expert_sync_us: 173.7             # Idle device time while the host reads the experts' token counts
    gather_launch_us: 808.7           # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.03557          # Memory that the allocator holds unused, over activations and buffers
errors:
  - {device: a100-sxm-40gb, stack: megatron-deepspeed, runs: 126, mean_error: 0.095}
  - {device: a100-sxm-40gb, stack: pytorch-fsdp, runs: 47, mean_error: 0.026}
  - {device: a100-sxm-80gb, stack: megatron-legacy, runs: 67, mean_error: 0.029}
  - {device: a100-sxm-80gb, stack: megatron-deepspeed, runs: 89, mean_error: 0.126}
  - {device: a100-sxm-80gb, stack: pytorch-fsdp, runs: 39, mean_error: 0.075}
  - {device: a100-sxm-80gb, stack: torchtitan, runs: 9, mean_error: 0.074}
  - {device: b200, stack: megatron-core, runs: 55, mean_error: 0.115}
  - {device: b300, stack: megatron-core, runs: 10, mean_error: 0.135}
  - {device: gb200, stack: megatron-core, runs: 80, mean_error: 0.091}
  - {device: gb200, stack: torchtitan, runs: 6, mean_error: 0.106}
  - {device: gb300, stack: megatron-core, runs: 34, mean_error: 0.1}
  - {device: h100-hbm2e-500w, stack: torchtitan, runs: 29, mean_error: 0.103}
  - {device: h100-sxm, stack: megatron-core, runs: 131, mean_error: 0.084}
  - {device: h100-sxm, stack: pytorch-fsdp, runs: 49, mean_error: 0.046}
  - {device: h200, stack: torchtitan, runs: 2, mean_error: 0.004}
  - {device: mi300x, stack: megatron-core, runs: 7, mean_error: 0.201}
  - {device: mi300x, stack: torchtitan, runs: 3, mean_error: 0.201}
  - {device: mi325x, stack: megatron-core, runs: 2, mean_error: 0.273}
  - {device: mi350x, stack: megatron-core, runs: 1, mean_error: 0.11}
  - {device: mi355x, stack: megatron-core, runs: 22, mean_error: 0.127}
  - {device: mi355x, stack: torchtitan, runs: 2, mean_error: 0.301}
  - {device: rtx-4090, stack: torchtitan, runs: 1, mean_error: 0.294}
