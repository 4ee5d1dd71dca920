devices:
  a10:
    gemm_efficiency: 0.775            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.611       # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-40gb:
    gemm_efficiency: 0.608            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.479       # Share of the peak for long flash attention, with the vendor's kernels
  a100-pcie-80gb:
    gemm_efficiency: 0.678            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.535       # Share of the peak for long flash attention, with the vendor's kernels
  a100-sxm-40gb:
    gemm_efficiency: 0.8496           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.87           # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6163      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7888           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9356             # Time of a launch on its usual host, over the stack's figure
  a100-sxm-80gb:
    gemm_efficiency: 0.7598           # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.8491         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6612      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7797           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9522             # Time of a launch on its usual host, over the stack's figure
  a30:
    gemm_efficiency: 0.695            # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.547       # Share of the peak for long flash attention, with the vendor's kernels
  a40:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  ada-geforce:
    gemm_efficiency: 0.9723           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 98.24            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.09752          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.9225         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.956          # Time of an empty kernel on the device
    attention_ramp_keys: 257.8        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9044  # Its backward rate over its forward rate
    flash2_efficiency: 0.6181         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  ampere:
    gemm_efficiency: 0.8062           # Share of the peak that a large GEMM sustains
    gemm_ramp_depth: 93.52            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.03383          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8554         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 8.124          # Time of an empty kernel on the device
    attention_efficiency: 0.6353      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 296          # Keys a query at which it runs at half that rate
    attention_backward_share: 0.9172  # Its backward rate over its forward rate
    unaligned_gemm_share: 0.05914     # Rate left when a GEMM's side is no multiple of 8
    link_efficiency: 0.7861           # Share of the in-node link that a large collective gets
    link_latency_us: 9.313            # Time of an empty collective
    link_hop_us: 0.6741               # Latency of one ring step inside a node
    link_ramp_us: 26.59               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.8062           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.023           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8977        # Share of the network that a large collective gets
    network_hop_us: 5.136             # Latency of one ring step between nodes
    softmax_head_dim: 16.8            # Head width whose products take as long as attention's softmax
    host_slowdown: 0.9482             # Time of a launch on its usual host, over the stack's figure
  b200:
    gemm_efficiency: 0.5764           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6638          # The same for 8-bit GEMMs
    memory_efficiency: 0.6627         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5797      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7813           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5541          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.011              # Time of a launch on its usual host, over the stack's figure
  b300:
    gemm_efficiency: 0.6445           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6764          # The same for 8-bit GEMMs
    memory_efficiency: 0.6588         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5887      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7907           # Share of the in-node link that a large collective gets
    host_slowdown: 0.9329             # Time of a launch on its usual host, over the stack's figure
  blackwell:
    gemm_efficiency: 0.6261           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6828          # The same for 8-bit GEMMs
    gemm_ramp_depth: 45.34            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1027           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6563         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 2.522          # Time of an empty kernel on the device
    attention_efficiency: 0.5876      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 392.5        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.854   # Its backward rate over its forward rate
    link_efficiency: 0.7908           # Share of the in-node link that a large collective gets
    link_latency_us: 8.112            # Time of an empty collective
    link_hop_us: 1.116                # Latency of one ring step inside a node
    link_ramp_us: 14                  # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7108           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.061           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8412        # Share of the network that a large collective gets
    network_hop_us: 5.507             # Latency of one ring step between nodes
    gemm4_efficiency: 0.5643          # Share of the peak that a large 4-bit GEMM sustains
    scaled_gemm_share: 0.9219         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    attention8_speedup: 1.711         # Rate of attention in FP8, over that in 16 bits
    dispatch_link_share: 0.7131       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 1.188     # The same on the network
    host_link_efficiency: 0.75        # Share of the host link that a copy gets
    gemm8_ramp_depth: 228.2           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 79.25           # Head width whose products take as long as attention's softmax
    wide_head_share: 1.3              # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.9086        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.9518            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.969             # Time that each further expert adds to it
    early_gemm_share: 0.8843          # On a device with FP4, the rate of GEMMs before 2025-09 over the newest
    early_attention_share: 0.7151     # The same for the vendor's attention
    graph_latency_share: 0.5902       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 1.045              # Time of a launch on its usual host, over the stack's figure
    context_gib: 1.162                # Memory of the context and the libraries' kernels
    communicator_gib: 0.5808          # Buffers of each group of ranks
    grouped_ramp_depth: 84.28         # Inner dimension at which a GEMM over several experts runs at half its rate
  cdna1:
    gemm_efficiency: 0.4226           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4134          # The same for 8-bit GEMMs
    gemm_ramp_depth: 50.32            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1616           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6604         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.11          # Time of an empty kernel on the device
    attention_efficiency: 0.4407      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 807.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8142  # Its backward rate over its forward rate
    link_efficiency: 0.7438           # Share of the in-node link that a large collective gets
    link_latency_us: 8.036            # Time of an empty collective
    link_hop_us: 0.9997               # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.993             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8508         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 125.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4075         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.76           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8469        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.568             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 2.041                # Memory of the context and the libraries' kernels
    communicator_gib: 1.02            # Buffers of each group of ranks
    grouped_ramp_depth: 19.2          # Inner dimension at which a GEMM over several experts runs at half its rate
  cdna2:
    gemm_efficiency: 0.4226           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4134          # The same for 8-bit GEMMs
    gemm_ramp_depth: 50.32            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1616           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6604         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.11          # Time of an empty kernel on the device
    attention_efficiency: 0.4407      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 807.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8142  # Its backward rate over its forward rate
    link_efficiency: 0.7438           # Share of the in-node link that a large collective gets
    link_latency_us: 8.036            # Time of an empty collective
    link_hop_us: 0.9997               # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.993             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8508         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 125.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4075         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.76           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8469        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.568             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 2.041                # Memory of the context and the libraries' kernels
    communicator_gib: 1.02            # Buffers of each group of ranks
    grouped_ramp_depth: 19.2          # Inner dimension at which a GEMM over several experts runs at half its rate
  cdna3:
    gemm_efficiency: 0.4226           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4134          # The same for 8-bit GEMMs
    gemm_ramp_depth: 50.32            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1616           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6604         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 16.11          # Time of an empty kernel on the device
    attention_efficiency: 0.4407      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 807.2        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8142  # Its backward rate over its forward rate
    link_efficiency: 0.7438           # Share of the in-node link that a large collective gets
    link_latency_us: 8.036            # Time of an empty collective
    link_hop_us: 0.9997               # Latency of one ring step inside a node
    link_ramp_us: 10.17               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.85          # Share of the network that a large collective gets
    network_hop_us: 4.993             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8508         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    gemm8_ramp_depth: 125.7           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    flash2_efficiency: 0.4075         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 41.76           # Head width whose products take as long as attention's softmax
    grouped_gemm_share: 0.8469        # Rate of a GEMM over several experts, over a dense one's
    expert_gemm_us: 3.568             # Time that each further expert adds to it
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
    context_gib: 2.041                # Memory of the context and the libraries' kernels
    communicator_gib: 1.02            # Buffers of each group of ranks
    grouped_ramp_depth: 19.2          # Inner dimension at which a GEMM over several experts runs at half its rate
  cdna4:
    gemm_efficiency: 0.6148           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.715           # The same for 8-bit GEMMs
    gemm_ramp_depth: 50.21            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.1598           # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.6766         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 15.77          # Time of an empty kernel on the device
    attention_efficiency: 0.4429      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 575.8        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8191  # Its backward rate over its forward rate
    link_efficiency: 0.7225           # Share of the in-node link that a large collective gets
    link_latency_us: 8.002            # Time of an empty collective
    link_hop_us: 1.011                # Latency of one ring step inside a node
    link_ramp_us: 10.76               # Time scale on which a collective's pipeline of chunks fills
    network_efficiency: 0.8487        # Share of the network that a large collective gets
    network_hop_us: 5.004             # Latency of one ring step between nodes
    dispatch_link_share: 0.9589       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    gemm8_ramp_depth: 113.9           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    softmax_head_dim: 47.08           # Head width whose products take as long as attention's softmax
    wide_head_share: 0.4371           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.8239        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.9001            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 4.402             # Time that each further expert adds to it
    host_slowdown: 1.348              # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.6611               # Memory of the context and the libraries' kernels
    communicator_gib: 8.002           # Buffers of each group of ranks
    grouped_ramp_depth: 19.59         # Inner dimension at which a GEMM over several experts runs at half its rate
  gb200:
    gemm_efficiency: 0.6457           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6242          # The same for 8-bit GEMMs
    memory_efficiency: 0.6029         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5687      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7907           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.5903          # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.219              # Time of a launch on its usual host, over the stack's figure
  gb300:
    gemm_efficiency: 0.7365           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7821          # The same for 8-bit GEMMs
    memory_efficiency: 0.6831         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.6122      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7923           # Share of the in-node link that a large collective gets
    gemm4_efficiency: 0.552           # Share of the peak that a large 4-bit GEMM sustains
    host_slowdown: 1.044              # Time of a launch on its usual host, over the stack's figure
  h100-hbm2e-500w:
    gemm_efficiency: 0.7923           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7433          # The same for 8-bit GEMMs
    memory_efficiency: 0.8511         # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8126           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.4736         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  h100-nvl:
    gemm_efficiency: 0.643            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.58            # The same for 8-bit GEMMs
    attention_efficiency: 0.489       # Share of the peak for long flash attention, with the vendor's kernels
  h100-pcie:
    gemm_efficiency: 0.631            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.57            # The same for 8-bit GEMMs
    attention_efficiency: 0.48        # Share of the peak for long flash attention, with the vendor's kernels
  h100-sxm:
    gemm_efficiency: 0.7759           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6936          # The same for 8-bit GEMMs
    memory_efficiency: 0.8314         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5978      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.8114           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5532         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 0.8237             # Time of a launch on its usual host, over the stack's figure
  h20:
    gemm_efficiency: 0.9              # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.85            # The same for 8-bit GEMMs
    attention_efficiency: 0.75        # Share of the peak for long flash attention, with the vendor's kernels
  h200:
    gemm_efficiency: 0.7861           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7069          # The same for 8-bit GEMMs
    memory_efficiency: 0.8156         # Share of the memory bandwidth that a kernel gets
    link_efficiency: 0.8183           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.5207         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
  hopper:
    gemm_efficiency: 0.7869           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7107          # The same for 8-bit GEMMs
    gemm_ramp_depth: 121.5            # Inner dimension at which a GEMM runs at half that rate
    gemm_tail_waves: 0.05504          # Waves of tiles that a GEMM's last, part-filled wave loses
    memory_efficiency: 0.8171         # Share of the memory bandwidth that a kernel gets
    kernel_latency_us: 3.042          # Time of an empty kernel on the device
    attention_efficiency: 0.5983      # Share of the peak for long flash attention, with the vendor's kernels
    attention_ramp_keys: 356.3        # Keys a query at which it runs at half that rate
    attention_backward_share: 0.8759  # Its backward rate over its forward rate
    link_efficiency: 0.818            # Share of the in-node link that a large collective gets
    link_latency_us: 4.573            # Time of an empty collective
    link_hop_us: 0.7684               # Latency of one ring step inside a node
    link_ramp_us: 10.66               # Time scale on which a collective's pipeline of chunks fills
    pair_efficiency: 0.7518           # Share of that rate that a group of only two GPUs gets
    switch_reduction: 1.101           # Speed-up of an 8-GPU all-reduce that the switch sums
    network_efficiency: 0.8458        # Share of the network that a large collective gets
    network_hop_us: 5.165             # Latency of one ring step between nodes
    scaled_gemm_share: 0.8378         # Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale
    dispatch_link_share: 0.8072       # Rate of DeepEP and HybridEP on the in-node link, over a collective's
    dispatch_network_share: 0.8867    # The same on the network
    gemm8_ramp_depth: 165.2           # Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that
    power_exponent: 0.519             # Under a power limit, rates of arithmetic follow this power of it
    flash2_efficiency: 0.5188         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    softmax_head_dim: 29.45           # Head width whose products take as long as attention's softmax
    wide_head_share: 0.6278           # Attention's backward rate with heads wider than 128, over that with 128
    grouped_gemm_share: 0.9821        # Rate of a GEMM over several experts, over a dense one's
    grouped8_share: 0.8952            # What a narrow one keeps of that, unless the experts' MLP is fused
    expert_gemm_us: 1.338             # Time that each further expert adds to it
    graph_latency_share: 0.6203       # Share of a kernel's latency that is left in a CUDA graph
    host_slowdown: 0.8469             # Time of a launch on its usual host, over the stack's figure
    context_gib: 0.3671               # Memory of the context and the libraries' kernels
    communicator_gib: 1.222           # Buffers of each group of ranks
    grouped_ramp_depth: 64.41         # Inner dimension at which a GEMM over several experts runs at half its rate
  mi100:
    gemm_efficiency: 0.724            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.708           # The same for 8-bit GEMMs
  mi210:
    gemm_efficiency: 0.733            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.717           # The same for 8-bit GEMMs
  mi250:
    gemm_efficiency: 0.703            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.688           # The same for 8-bit GEMMs
  mi250x:
    gemm_efficiency: 0.68             # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.665           # The same for 8-bit GEMMs
  mi250x-gcd:
    gemm_efficiency: 0.68             # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.665           # The same for 8-bit GEMMs
  mi300a:
    gemm_efficiency: 0.382            # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.374           # The same for 8-bit GEMMs
    attention_efficiency: 0.399       # Share of the peak for long flash attention, with the vendor's kernels
  mi300x:
    gemm_efficiency: 0.3584           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.4108          # The same for 8-bit GEMMs
    memory_efficiency: 0.6394         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4369      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7422           # Share of the in-node link that a large collective gets
    flash2_efficiency: 0.3823         # Share that FlashAttention-2 gets of the peak of Ampere's instructions
    host_slowdown: 1.001              # Time of a launch on its usual host, over the stack's figure
  mi325x:
    gemm_efficiency: 0.5093           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.5263          # The same for 8-bit GEMMs
    memory_efficiency: 0.6763         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.5397      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7444           # Share of the in-node link that a large collective gets
  mi350x:
    gemm_efficiency: 0.5284           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.6914          # The same for 8-bit GEMMs
    memory_efficiency: 0.6651         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.3731      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7244           # Share of the in-node link that a large collective gets
  mi355x:
    gemm_efficiency: 0.5827           # Share of the peak that a large GEMM sustains
    gemm8_efficiency: 0.7512          # The same for 8-bit GEMMs
    memory_efficiency: 0.6907         # Share of the memory bandwidth that a kernel gets
    attention_efficiency: 0.4529      # Share of the peak for long flash attention, with the vendor's kernels
    link_efficiency: 0.7159           # Share of the in-node link that a large collective gets
    host_slowdown: 1.419              # Time of a launch on its usual host, over the stack's figure
  rtx-4090:
    gemm_efficiency: 1.014            # Share of the peak that a large GEMM sustains
    memory_efficiency: 0.9348         # Share of the memory bandwidth that a kernel gets
    flash2_efficiency: 0.621          # Share that FlashAttention-2 gets of the peak of Ampere's instructions
stacks:
  megatron-core:
    gemm_share: 1                     # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 1.079            # The same for its flash attention
    elementwise_traffic: 2.335        # Traffic of norms and activations, over the least
    loss_traffic: 1.224               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.322          # Traffic of the update, over the least
    kernel_launch_us: 70.25           # Host time to launch a kernel, framework included
    collective_launch_us: 277.9       # Host time to launch a collective
    pass_launch_us: 910.1             # Host time to start a forward or backward pass
    step_overhead_us: 5748            # Idle device time between steps
    pipeline_send_us: 50.06           # Time to set up and synchronise a pipeline send
    collective_share: 0.9246          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.5829           # Compute time lost for each second of hidden TP traffic
    cp_overlap_cost: 0.06878          # The same for the ring of context parallelism
    dp_overlap_cost: 0.2898           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.1481           # The same for hidden pipeline sends
    expert_imbalance: 1.596           # Tokens on the busiest of many expert ranks, over the mean, for a sparse router
    straggler_loss: 0.001557          # Slowdown from the slowest GPU, for each doubling of the job
    ep_overlap_cost: 0.07415          # Compute time lost for each second of hidden expert traffic, beside the multiprocessors that it takes
    cast_traffic: 0.6767              # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 1.295            # Traffic of sorting tokens by expert, over that of separate copies
    unfused_routing_cost: 1.002       # Factor on routing's traffic and launches before they were fused
    routing_launch_us: 372.3          # Host time to route a layer's tokens, in each pass
    expert_launch_us: 28.11           # Host time for each expert in a GEMM, and again in its cast
    expert_sync_us: 480               # Idle device time while the host reads the experts' token counts
    paired_launch_cost: 1.401         # Factor on a layer's launches when two microbatches' passes are paired
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.0601           # Memory that the allocator holds unused, over activations and buffers
    routed_token_ns: 4.464            # Time to choose and index each expert of a token, in each pass
    cast4_cost: 0.7582                # Factor on a cast to FP4, for its Hadamard rotation and stochastic rounding
  megatron-legacy:
    gemm_share: 1.074                 # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1.338        # Traffic of norms and activations, over the least
    softmax_traffic: 1.568            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1                   # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.19           # Traffic of the update, over the least
    kernel_launch_us: 50.01           # Host time to launch a kernel, framework included
    collective_launch_us: 100         # Host time to launch a collective
    pass_launch_us: 500               # Host time to start a forward or backward pass
    step_overhead_us: 3083            # Idle device time between steps
    pipeline_send_us: 92.44           # Time to set up and synchronise a pipeline send
    collective_share: 0.9718          # Share of the benchmark rate that collectives reach in training
    tp_overlap_cost: 0.2795           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.2938           # The same for hidden data-parallel traffic
    pp_overlap_cost: 1                # The same for hidden pipeline sends
    straggler_loss: 0.004337          # Slowdown from the slowest GPU, for each doubling of the job
  megatron-deepspeed:
    gemm_share: 0.9533                # Share of the device's GEMM rate that the stack's libraries reach
    elementwise_traffic: 1            # Traffic of norms and activations, over the least
    softmax_traffic: 1.098            # Traffic of plain attention's softmax, over one full pass
    loss_traffic: 1.615               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1              # Traffic of the update, over the least
    kernel_launch_us: 62.1            # Host time to launch a kernel, framework included
    collective_launch_us: 40.56       # Host time to launch a collective
    pass_launch_us: 1530              # Host time to start a forward or backward pass
    step_overhead_us: 1821            # Idle device time between steps
    pipeline_send_us: 54.2            # Time to set up and synchronise a pipeline send
    collective_share: 1.073           # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.1165  # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.3932           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.3479           # The same for hidden data-parallel traffic
    straggler_loss: 0.008921          # Slowdown from the slowest GPU, for each doubling of the job
  pytorch-fsdp:
    gemm_share: 1.019                 # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.5534           # The same for its flash attention
    elementwise_traffic: 2.463        # Traffic of norms and activations, over the least
    loss_traffic: 1.557               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.207          # Traffic of the update, over the least
    step_overhead_us: 4322            # Idle device time between steps
    collective_share: 0.9971          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 0.694   # The same on the network for the per-layer collectives of ZeRO 2 and 3
    dp_overlap_cost: 0.3674           # The same for hidden data-parallel traffic
    straggler_loss: 0.004165          # Slowdown from the slowest GPU, for each doubling of the job
    cast_traffic: 1.126               # Traffic of the casts to a narrow dtype, over that of separate kernels
    gather_launch_us: 800             # Host time to gather and free a module's weights under ZeRO 3
  torchtitan:
    gemm_share: 0.9264                # Share of the device's GEMM rate that the stack's libraries reach
    attention_share: 0.927            # The same for its flash attention
    elementwise_traffic: 3.656        # Traffic of norms and activations, over the least
    loss_traffic: 1.526               # Traffic of the cross-entropy, over the least
    optimizer_traffic: 1.593          # Traffic of the update, over the least
    kernel_launch_us: 50              # Host time to launch a kernel, framework included
    collective_launch_us: 100         # Host time to launch a collective
    step_overhead_us: 3603            # Idle device time between steps
    pipeline_send_us: 50.07           # Time to set up and synchronise a pipeline send
    collective_share: 0.9542          # Share of the benchmark rate that collectives reach in training
    sharded_collective_share: 1       # The same on the network for the per-layer collectives of ZeRO 2 and 3
    tp_overlap_cost: 0.7862           # Compute time lost for each second of hidden TP traffic
    dp_overlap_cost: 0.1554           # The same for hidden data-parallel traffic
    pp_overlap_cost: 0.3014           # The same for hidden pipeline sends
    straggler_loss: 0.01              # Slowdown from the slowest GPU, for each doubling of the job
    compiled_traffic: 1.511           # Traffic of norms and activations under torch.compile
    cast_traffic: 1.286               # Traffic of the casts to a narrow dtype, over that of separate kernels
    routing_traffic: 1.41             # Traffic of sorting tokens by expert, over that of separate copies
    expert_sync_us: 154.6             # Idle device time while the host reads the experts' token counts
    gather_launch_us: 801.8           # Host time to gather and free a module's weights under ZeRO 3
    allocator_slack: 0.02251          # Memory that the allocator holds unused, over activations and buffers
    routed_token_ns: 27.98            # Time to choose and index each expert of a token, in each pass
    cast4_cost: 5.55                  # Factor on a cast to FP4, for its Hadamard rotation and stochastic rounding
errors:
  - {device: a100-sxm-40gb, stack: megatron-deepspeed, runs: 126, mean_error: 0.099}
  - {device: a100-sxm-40gb, stack: pytorch-fsdp, runs: 47, mean_error: 0.027}
  - {device: a100-sxm-80gb, stack: megatron-legacy, runs: 67, mean_error: 0.03}
  - {device: a100-sxm-80gb, stack: megatron-deepspeed, runs: 89, mean_error: 0.119}
  - {device: a100-sxm-80gb, stack: pytorch-fsdp, runs: 39, mean_error: 0.071}
  - {device: a100-sxm-80gb, stack: torchtitan, runs: 9, mean_error: 0.075}
  - {device: b200, stack: megatron-core, runs: 55, mean_error: 0.095}
  - {device: b300, stack: megatron-core, runs: 10, mean_error: 0.147}
  - {device: gb200, stack: megatron-core, runs: 80, mean_error: 0.085}
  - {device: gb200, stack: torchtitan, runs: 6, mean_error: 0.038}
  - {device: gb300, stack: megatron-core, runs: 34, mean_error: 0.096}
  - {device: h100-hbm2e-500w, stack: torchtitan, runs: 29, mean_error: 0.107}
  - {device: h100-sxm, stack: megatron-core, runs: 131, mean_error: 0.062}
  - {device: h100-sxm, stack: pytorch-fsdp, runs: 49, mean_error: 0.041}
  - {device: h200, stack: torchtitan, runs: 2, mean_error: 0.026}
  - {device: mi300x, stack: megatron-core, runs: 7, mean_error: 0.175}
  - {device: mi300x, stack: torchtitan, runs: 3, mean_error: 0.227}
  - {device: mi325x, stack: megatron-core, runs: 2, mean_error: 0.102}
  - {device: mi350x, stack: megatron-core, runs: 1, mean_error: 0.081}
  - {device: mi355x, stack: megatron-core, runs: 22, mean_error: 0.144}
  - {device: mi355x, stack: torchtitan, runs: 2, mean_error: 0.3}
  - {device: rtx-4090, stack: torchtitan, runs: 1, mean_error: 0.273}
