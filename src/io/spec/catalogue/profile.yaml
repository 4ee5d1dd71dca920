devices:
  a10:
    gemm_efficiency: 0.785            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.624       # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-40gb:
    gemm_efficiency: 0.616            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.49        # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-80gb:
    gemm_efficiency: 0.687            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.546       # Share of the peak for long flash attention, with the vendor's kernels
  a100-sxm-40gb:
    gemm_efficiency: 0.8761           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.8953         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6327      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.789            # Share of the in-node link that a large collective gets
    host_slowdown: 0.9004             # Time of a launch on its usual host, over the stack's figure
  a100-sxm-80gb:
    gemm_efficiency: 0.7687           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.8753         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.675       # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7796           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9149             # Time of a launch on its usual host, over the stack's figure
  a30:
    gemm_efficiency: 0.704            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.559       # Share of the peak for long flash attention, with the vendor's kernels
  a40:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  ada-geforce:
    gemm_efficiency: 1.002            # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 98.09            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.09831          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.9355         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.95           # Time of an empty kernel on the device
    attention_ramp_keys: 252.8        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.905   # Its backward rate over its forward rate
    flash2_efficiency: 0.6246         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  ampere:
    gemm_efficiency: 0.817            # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 93.16            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03384          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8713         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 8.147          # Time of an empty kernel on the device
    attention_efficiency: 0.6494      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 190.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9217  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.0586      # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7861           # Share of the in-node link that a large collective gets
    link_latency_us: 9.306            # Time of an empty collective
    link_hop_us: 0.6739               # Latency of one ring step inside a node
    link_ramp_us: 26.55               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.8063           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.023           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.901         # Share of the network that a large collective gets
    network_hop_us: 5.113             # Latency of one ring step between nodes
    softmax_head_dim: 17.64           # Head width whose products take as long as attention's softmax
    host_slowdown: 0.9142             # Time of a launch on its usual host, over the stack's figure
  b200:
    gemm_efficiency: 0.5868           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6992          # The same for 8-bit GEMMs
    memory_efficiency: 0.6869         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5528      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.778            # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5993          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.109              # Time of a launch on its usual host, over the stack's figure
  b300:
    gemm_efficiency: 0.6404           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7048          # The same for 8-bit GEMMs
    memory_efficiency: 0.6567         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5589      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7863           # Share of the in-node link that a large collective gets
    host_slowdown: 1.038              # Time of a launch on its usual host, over the stack's figure
  blackwell:
    gemm_efficiency: 0.6556           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7164          # The same for 8-bit GEMMs
    gemm_ramp_depth: 45.28            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1024           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6762         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 2.493          # Time of an empty kernel on the device
    attention_efficiency: 0.5584      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 1181         # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8176  # Its backward rate over its forward rate
    link_efficiency: 0.7883           # Share of the in-node link that a large collective gets
    link_latency_us: 8.112            # Time of an empty collective
    link_hop_us: 1.108                # Latency of one ring step inside a node
    link_ramp_us: 13.85               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7103           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.061           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8481        # Share of the network that a large collective gets
    network_hop_us: 5.358             # Latency of one ring step between nodes
    gemm4_efficiency: 0.6043          # Share of the peak that a large 4-bit GEMM sustains
    scaled_gemm_share: 0.9192         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    attention8_speedup: 1.468         # Rate of attention in FP8, over that in 16 bits
    dispatch_link_share: 0.6936       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 1.126     # The same on the network
    host_link_efficiency: 0.75        # Share of the host link that a copy gets
    gemm8_ramp_depth: 205.8           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 236.9           # Head width whose products take as long as attention's softmax
    wide_head_share: 1.3              # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.9456        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 1.084             # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.815             # Time that each further expert adds to it
    early_gemm_share: 0.883           # On a device with FP4, the rate of GEMMs before 2025-09 over the newest
    early_attention_share: 0.7862     # The same for the vendor's attention
    graph_latency_share: 0.6074       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 1.155              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.23                 # Memory of the context and the libraries' kernels
    communicator_gib: 0.6152          # Buffers of each group of ranks
  cdna1:
    gemm_efficiency: 0.3985           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4148          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.72            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.16             # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.655          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.47          # Time of an empty kernel on the device
    attention_efficiency: 0.4392      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 813.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8163  # Its backward rate over its forward rate
    link_efficiency: 0.7396           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.994             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8526         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4728         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna2:
    gemm_efficiency: 0.3985           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4148          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.72            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.16             # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.655          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.47          # Time of an empty kernel on the device
    attention_efficiency: 0.4392      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 813.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8163  # Its backward rate over its forward rate
    link_efficiency: 0.7396           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.994             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8526         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4728         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna3:
    gemm_efficiency: 0.3985           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4148          # The same for 8-bit GEMMs
    gemm_ramp_depth: 56.72            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.16             # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.655          # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.47          # Time of an empty kernel on the device
    attention_efficiency: 0.4392      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 813.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8163  # Its backward rate over its forward rate
    link_efficiency: 0.7396           # Share of the in-node link that a large collective gets
    link_latency_us: 8.038            # Time of an empty collective
    link_hop_us: 1                    # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.994             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8526         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 124.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4728         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.75           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8423        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.646             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.913                # Memory of the context and the libraries' kernels
    communicator_gib: 0.9563          # Buffers of each group of ranks
  cdna4:
    gemm_efficiency: 0.6087           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6252          # The same for 8-bit GEMMs
    gemm_ramp_depth: 101.3            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1005           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6697         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 4.023          # Time of an empty kernel on the device
    attention_efficiency: 0.5482      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 383.7        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8224  # Its backward rate over its forward rate
    link_efficiency: 0.7134           # Share of the in-node link that a large collective gets
    link_latency_us: 8.013            # Time of an empty collective
    link_hop_us: 1.009                # Latency of one ring step inside a node
    link_ramp_us: 10.66               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.8481        # Share of the network that a large collective gets
    network_hop_us: 5.003             # Latency of one ring step between nodes
    dispatch_link_share: 0.9483       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    gemm8_ramp_depth: 184.5           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 31.24           # Head width whose products take as long as attention's softmax
    wide_head_share: 0.3703           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.8585        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.8759            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 2.402             # Time that each further expert adds to it
    host_slowdown: 1.33               # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.6611               # Memory of the context and the libraries' kernels
    communicator_gib: 8.002           # Buffers of each group of ranks
  gb200:
    gemm_efficiency: 0.6753           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6544          # The same for 8-bit GEMMs
    memory_efficiency: 0.6586         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5277      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7898           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.6244          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.467              # Time of a launch on its usual host, over the stack's figure
  gb300:
    gemm_efficiency: 0.678            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.8299          # The same for 8-bit GEMMs
    memory_efficiency: 0.71           # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5894      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7886           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5991          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.077              # Time of a launch on its usual host, over the stack's figure
  h100-hbm2e-500w:
    gemm_efficiency: 0.8121           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7766          # The same for 8-bit GEMMs
    memory_efficiency: 0.832          # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8128           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.4839         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  h100-nvl:
    gemm_efficiency: 0.656            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.602           # The same for 8-bit GEMMs
    attention_efficiency: 0.457       # Share of the peak for long flash attention, with the vendor's kernels
  h100-pcie:
    gemm_efficiency: 0.644            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.59            # The same for 8-bit GEMMs
    attention_efficiency: 0.449       # Share of the peak for long flash attention, with the vendor's kernels
  h100-sxm:
    gemm_efficiency: 0.8319           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.732           # The same for 8-bit GEMMs
    memory_efficiency: 0.7842         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5598      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.8091           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5772         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 0.7851             # Time of a launch on its usual host, over the stack's figure
  h20:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.85            # The same for 8-bit GEMMs
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  h200:
    gemm_efficiency: 0.8111           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7385          # The same for 8-bit GEMMs
    memory_efficiency: 0.7956         # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8174           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5144         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  hopper:
    gemm_efficiency: 0.811            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7435          # The same for 8-bit GEMMs
    gemm_ramp_depth: 121.8            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.05505          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.7975         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.039          # Time of an empty kernel on the device
    attention_efficiency: 0.5651      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 137.8        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8464  # Its backward rate over its forward rate
    link_efficiency: 0.8173           # Share of the in-node link that a large collective gets
    link_latency_us: 4.563            # Time of an empty collective
    link_hop_us: 0.7656               # Latency of one ring step inside a node
    link_ramp_us: 10.5                # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7503           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.101           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8498        # Share of the network that a large collective gets
    network_hop_us: 5.082             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8287         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    dispatch_link_share: 0.7931       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 0.8661    # The same on the network
    gemm8_ramp_depth: 185.1           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    power_exponent: 0.5426            # Under a power limit, rates of arithmetic follow this power of it
    flash2_efficiency: 0.5275         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 29.47           # Head width whose products take as long as attention's softmax
    wide_head_share: 0.6329           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.9443        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.9102            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.918             # Time that each further expert adds to it
    graph_latency_share: 0.6202       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 0.8117             # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.3478               # Memory of the context and the libraries' kernels
    communicator_gib: 0.3778          # Buffers of each group of ranks
  mi100:
    gemm_efficiency: 0.683            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.711           # The same for 8-bit GEMMs
  mi210:
    gemm_efficiency: 0.691            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.719           # The same for 8-bit GEMMs
  mi250:
    gemm_efficiency: 0.663            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.69            # The same for 8-bit GEMMs
  mi250x:
    gemm_efficiency: 0.641            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.667           # The same for 8-bit GEMMs
  mi250x-gcd:
    gemm_efficiency: 0.641            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.667           # The same for 8-bit GEMMs
  mi300a:
    gemm_efficiency: 0.361            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.375           # The same for 8-bit GEMMs
    attention_efficiency: 0.397       # Share of the peak for long flash attention, with the vendor's kernels
  mi300x:
    gemm_efficiency: 0.3143           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4113          # The same for 8-bit GEMMs
    memory_efficiency: 0.6288         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.432       # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7378           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.4549         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
  mi325x:
    gemm_efficiency: 0.4034           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4467          # The same for 8-bit GEMMs
    memory_efficiency: 0.6686         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4542      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7399           # Share of the in-node link that a large collective gets
  mi350x:
    gemm_efficiency: 0.6085           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6039          # The same for 8-bit GEMMs
    memory_efficiency: 0.6622         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5413      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.714            # Share of the in-node link that a large collective gets
  mi355x:
    gemm_efficiency: 0.569            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6433          # The same for 8-bit GEMMs
    memory_efficiency: 0.6518         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5473      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7067           # Share of the in-node link that a large collective gets
    host_slowdown: 1.394              # Time of a launch on its usual host, over the stack's figure
  rtx-4090:
    gemm_efficiency: 1.049            # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.95           # Share of the memory bandwidth that a kernel gets
    flash2_efficiency: 0.6285         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
stacks:
  megatron-core:
    gemm_share: 1.004                 # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 1.057            # The same for its flash attention
    elementwise_traffic: 2.212        # Traffic of norms and activations, over the least
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.272          # Traffic of the update, over the least
    kernel_launch_us: 50.17           # Host time to launch a kernel, framework included
    collective_launch_us: 283.1       # Host time to launch a collective
    pass_launch_us: 1208              # Host time to start a forward or backward pass
    step_overhead_us: 7581            # Idle device time between steps
    pipeline_send_us: 52.48           # Time to set up and synchronise a pipeline send
    collective_share: 0.9384          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.7685           # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.08075          # The same for the ring of context parallelism
    dp_overlap_cost: 0.2693           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.1031           # The same for hidden pipeline sends
    expert_imbalance: 1.231           # Tokens on the busiest of many expert ranks, over the mean
    straggler_loss: 0.001131          # Slowdown from the slowest GPU, for each doubling of the job
    ep_overlap_cost: 0.06384          # Compute time lost for each second of hidden expert traffic, beside the multiprocessors that it takes
    cast_traffic: 0.4937              # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 2.217            # Traffic of sorting tokens by expert, over that of separate copies
    unfused_routing_cost: 1           # Factor on routing's traffic and launches before they were fused
    routing_launch_us: 1453           # Host time to route a layer's tokens, in each pass
    expert_launch_us: 22.25           # Host time for each expert in a GEMM, and again in its cast
    expert_sync_us: 105.6             # Idle device time while the host reads the experts' token counts
    paired_launch_cost: 1.336         # Factor on a layer's launches when two microbatches' passes are paired
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.0601           # Memory that the allocator holds unused, over activations and buffers
  megatron-legacy:
    gemm_share: 1.064                 # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1.391        # Traffic of norms and activations, over the least
    softmax_traffic: 1.637            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.213          # Traffic of the update, over the least
    kernel_launch_us: 50.01           # Host time to launch a kernel, framework included
    collective_launch_us: 100         # Host time to launch a collective
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 3148            # Idle device time between steps
    pipeline_send_us: 115.5           # Time to set up and synchronise a pipeline send
    collective_share: 0.9718          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2829           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.2867           # The same for hidden data-parallel traffic
    pp_overlap_cost: 1                # The same for hidden pipeline sends
    straggler_loss: 0.004509          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    gemm_share: 0.9503                # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1            # Traffic of norms and activations, over the least
    softmax_traffic: 1.16             # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1.649               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 64.46           # Host time to launch a kernel, framework included
    collective_launch_us: 41.57       # Host time to launch a collective
    pass_launch_us: 1531              # Host time to start a forward or backward pass
    step_overhead_us: 1925            # Idle device time between steps
    pipeline_send_us: 54.77           # Time to set up and synchronise a pipeline send
    collective_share: 1.074           # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.1174  # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.3882           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.3494           # The same for hidden data-parallel traffic
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    gemm_share: 1.013                 # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.5435           # The same for its flash attention
    elementwise_traffic: 2.977        # Traffic of norms and activations, over the least
    loss_traffic: 1.378               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.21           # Traffic of the update, over the least
    step_overhead_us: 3705            # Idle device time between steps
    collective_share: 0.9959          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.6146  # The same on the network for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.4464           # The same for hidden data-parallel traffic
    straggler_loss: 0.004071          # Slowdown from the slowest GPU, for each doubling of the job
    cast_traffic: 1.096               # Traffic of the casts to a narrow dtype, over that of separate kernels
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
  torchtitan:
    gemm_share: 0.9328                # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.9246           # The same for its flash attention
    elementwise_traffic: 3.825        # Traffic of norms and activations, over the least
    loss_traffic: 1.644               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 2.022          # Traffic of the update, over the least
    kernel_launch_us: 50.01           # Host time to launch a kernel, framework included
    collective_launch_us: 100.1       # Host time to launch a collective
    step_overhead_us: 3688            # Idle device time between steps
    pipeline_send_us: 50.07           # Time to set up and synchronise a pipeline send
    collective_share: 0.9412          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.8673           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.1648           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.3015           # The same for hidden pipeline sends
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
    compiled_traffic: 1.751           # Traffic of norms and activations under torch.compile
    cast_traffic: 1.386               # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 3.999            # Traffic of sorting tokens by expert, over that of separate copies
    expert_sync_us: 172.6             # Idle device time while the host reads the experts' token counts
    gather_launch_us: 807.4           # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.03557          # Memory that the allocator holds unused, over activations and buffers
errors:
  - {device: a100-sxm-40gb, stack: megatron-deepspeed, runs: 126, mean_error: 0.094}
  - {device: a100-sxm-40gb, stack: pytorch-fsdp, runs: 47, mean_error: 0.027}
  - {device: a100-sxm-80gb, stack: megatron-legacy, runs: 67, mean_error: 0.029}
  - {device: a100-sxm-80gb, stack: megatron-deepspeed, runs: 89, mean_error: 0.12}
  - {device: a100-sxm-80gb, stack: pytorch-fsdp, runs: 39, mean_error: 0.075}
  - {device: a100-sxm-80gb, stack: torchtitan, runs: 9, mean_error: 0.071}
  - {device: b200, stack: megatron-core, runs: 55, mean_error: 0.088}
  - {device: b300, stack: megatron-core, runs: 10, mean_error: 0.15}
  - {device: gb200, stack: megatron-core, runs: 80, mean_error: 0.096}
  - {device: gb200, stack: torchtitan, runs: 6, mean_error: 0.11}
  - {device: gb300, stack: megatron-core, runs: 34, mean_error: 0.112}
  - {device: h100-hbm2e-500w, stack: torchtitan, runs: 29, mean_error: 0.104}
  - {device: h100-sxm, stack: megatron-core, runs: 131, mean_error: 0.096}
  - {device: h100-sxm, stack: pytorch-fsdp, runs: 49, mean_error: 0.047}
  - {device: h200, stack: torchtitan, runs: 2, mean_error: 0.004}
  - {device: mi300x, stack: megatron-core, runs: 7, mean_error: 0.195}
  - {device: mi300x, stack: torchtitan, runs: 3, mean_error: 0.197}
  - {device: mi325x, stack: megatron-core, runs: 2, mean_error: 0.268}
  - {device: mi350x, stack: megatron-core, runs: 1, mean_error: 0.133}
  - {device: mi355x, stack: megatron-core, runs: 22, mean_error: 0.118}
  - {device: mi355x, stack: torchtitan, runs: 2, mean_error: 0.319}
  - {device: rtx-4090, stack: torchtitan, runs: 1, mean_error: 0.303}
