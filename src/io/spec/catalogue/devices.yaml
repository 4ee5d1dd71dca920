# Dense peaks, and link rates for each direction, from AMD's ROCm documentation, NVIDIA's aiconfigurator system files,
# Stas Bekman's ml-engineering tables and vendors' data sheets. fp32 is the rate without tensor cores.
# gpus_per_node, network and the host are those of a usual installation; a device that names no host has PCIe 4.0.
# usable_memory is known for the H100, the A100 40GB and
# the L40S, and the other devices are given a like share.

h100-sxm:
  title: H100 SXM5 80GB
  aliases: [h100-sxm-80gb, h100-sxm5]
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 700 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 3350 GB/s
  compute: {fp32: 67 TFLOP/s, bf16: 989.5 TFLOP/s, fp16: 989.5 TFLOP/s, fp8: 1979 TFLOP/s, int8: 1979 TFLOP/s}
  link: 450 GB/s
  link_name: NVLink 4
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

h100-pcie:
  title: H100 PCIe 80GB
  vendor: NVIDIA
  architecture: hopper
  cores: 14592
  power: 350 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 2000 GB/s
  compute: {fp32: 51.2 TFLOP/s, bf16: 756.5 TFLOP/s, fp16: 756.5 TFLOP/s, fp8: 1513 TFLOP/s, int8: 1513 TFLOP/s}
  link: 64 GB/s
  link_name: PCIe 5.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 100 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

h100-nvl:
  title: H100 NVL 94GB
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 400 W
  memory: 94 GiB
  usable_memory: 93 GiB
  memory_bandwidth: 3900 GB/s
  compute: {fp32: 60 TFLOP/s, bf16: 835.5 TFLOP/s, fp16: 835.5 TFLOP/s, fp8: 1670.5 TFLOP/s, int8: 1670.5 TFLOP/s}
  link: 300 GB/s
  link_name: NVLink bridge
  link_kind: switched
  gpus_per_node: 2
  network: 100 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

h200:
  title: H200 SXM 141GB
  aliases: [h200-sxm]
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 700 W
  memory: 141 GiB
  usable_memory: 139.7 GiB
  memory_bandwidth: 4800 GB/s
  compute: {fp32: 67 TFLOP/s, bf16: 989.5 TFLOP/s, fp16: 989.5 TFLOP/s, fp8: 1979 TFLOP/s, int8: 1979 TFLOP/s}
  link: 450 GB/s
  link_name: NVLink 4
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

h800:
  title: H800 SXM5 80GB
  aliases: [h800-sxm]
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 700 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 3350 GB/s
  compute: {fp32: 67 TFLOP/s, bf16: 989.5 TFLOP/s, fp16: 989.5 TFLOP/s, fp8: 1979 TFLOP/s, int8: 1979 TFLOP/s}
  link: 200 GB/s
  link_name: NVLink 4
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

# Its fp32 peak, cores and power are not known.
h20:
  title: H20 96GB
  vendor: NVIDIA
  architecture: hopper
  power: 400 W  # assumed
  memory: 96 GiB
  usable_memory: 95 GiB
  memory_bandwidth: 4000 GB/s
  compute: {bf16: 148 TFLOP/s, fp16: 148 TFLOP/s, fp8: 294 TFLOP/s, int8: 294 TFLOP/s}
  link: 450 GB/s
  link_name: NVLink 4
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

gh200:
  title: GH200 96GB
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 700 W
  power_limit: 80%  # assumed: sites often cap the module, whose CPU draws on the same budget
  memory: 96 GiB
  usable_memory: 95 GiB
  memory_bandwidth: 4000 GB/s
  compute: {fp32: 67 TFLOP/s, bf16: 989.5 TFLOP/s, fp16: 989.5 TFLOP/s, fp8: 1979 TFLOP/s, int8: 1979 TFLOP/s}
  link: 450 GB/s
  link_name: NVLink 4
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 200 Gb/s
  host_link: 450 GB/s
  host_memory: 480 GiB
  host_bandwidth: 2000 GB/s

# The H100 of torchtitan's tables. Its peaks are the H100's, which it is further from reaching at this power.
h100-hbm2e-500w:
  title: H100 HBM2e 500W
  vendor: NVIDIA
  architecture: hopper
  cores: 16896
  power: 700 W
  power_limit: 71.43%
  memory: 95 GiB
  usable_memory: 94 GiB
  memory_bandwidth: 2400 GB/s
  compute: {fp32: 67 TFLOP/s, bf16: 989.5 TFLOP/s, fp16: 989.5 TFLOP/s, fp8: 1979 TFLOP/s, int8: 1979 TFLOP/s}
  link: 450 GB/s
  link_name: NVLink 4
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

b200:
  title: B200 SXM 180GB
  aliases: [b200-sxm]
  vendor: NVIDIA
  architecture: blackwell
  cores: 18944
  power: 1000 W
  memory: 180 GiB
  usable_memory: 178.3 GiB
  memory_bandwidth: 7700 GB/s
  # fp32 is assumed: the GB200's share of the 16-bit peak
  compute:
    {fp32: 72 TFLOP/s, bf16: 2250 TFLOP/s, fp16: 2250 TFLOP/s, fp8: 4500 TFLOP/s, int8: 4500 TFLOP/s,
     fp4: 9000 TFLOP/s}
  link: 900 GB/s
  link_name: NVLink 5
  link_kind: switched
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

gb200:
  title: GB200 (one GPU)
  aliases: [gb200-nvl72]
  vendor: NVIDIA
  architecture: blackwell
  cores: 19456
  power: 1200 W
  memory: 185 GiB
  usable_memory: 183.2 GiB
  memory_bandwidth: 8000 GB/s
  compute:
    {fp32: 80 TFLOP/s, bf16: 2500 TFLOP/s, fp16: 2500 TFLOP/s, fp8: 5000 TFLOP/s, int8: 5000 TFLOP/s,
     fp4: 10000 TFLOP/s}
  link: 900 GB/s
  link_name: NVLink 5
  link_kind: switched
  gpus_per_node: 4
  link_domain: 72
  network: 400 Gb/s
  host_link: 225 GB/s
  host_memory: 960 GiB
  host_bandwidth: 768 GB/s

# The cores and the fp32 peaks of these two are assumed to be the B200's and the GB200's.
b300:
  title: B300 SXM
  vendor: NVIDIA
  architecture: blackwell
  cores: 18944
  power: 1100 W
  memory: 275040 MiB
  usable_memory: 266 GiB
  memory_bandwidth: 7750 GB/s
  compute:
    {fp32: 72 TFLOP/s, bf16: 2250 TFLOP/s, fp16: 2250 TFLOP/s, fp8: 4500 TFLOP/s,
     fp4: 13500 TFLOP/s}
  link: 900 GB/s
  link_name: NVLink 5
  link_kind: switched
  gpus_per_node: 8
  network: 800 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

gb300:
  title: GB300 (one GPU)
  aliases: [gb300-nvl72]
  vendor: NVIDIA
  architecture: blackwell
  cores: 19456
  power: 1400 W
  memory: 284208 MiB
  usable_memory: 274.8 GiB
  memory_bandwidth: 8000 GB/s
  compute:
    {fp32: 80 TFLOP/s, bf16: 2500 TFLOP/s, fp16: 2500 TFLOP/s, fp8: 5000 TFLOP/s,
     fp4: 15000 TFLOP/s}
  link: 900 GB/s
  link_name: NVLink 5
  link_kind: switched
  gpus_per_node: 4
  link_domain: 72
  network: 800 Gb/s
  host_link: 225 GB/s
  host_memory: 960 GiB
  host_bandwidth: 768 GB/s

a100-sxm-40gb:
  title: A100 SXM4 40GB
  vendor: NVIDIA
  architecture: ampere
  cores: 6912
  power: 400 W
  memory: 40 GiB
  usable_memory: 39.5 GiB
  memory_bandwidth: 1555 GB/s
  compute: {fp32: 19.5 TFLOP/s, bf16: 312 TFLOP/s, fp16: 312 TFLOP/s, int8: 624 TFLOP/s}
  link: 300 GB/s
  link_name: NVLink 3
  link_kind: switched
  gpus_per_node: 8
  network: 200 Gb/s

a100-sxm-80gb:
  title: A100 SXM4 80GB
  vendor: NVIDIA
  architecture: ampere
  cores: 6912
  power: 400 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 2039 GB/s
  compute: {fp32: 19.5 TFLOP/s, bf16: 312 TFLOP/s, fp16: 312 TFLOP/s, int8: 624 TFLOP/s}
  link: 300 GB/s
  link_name: NVLink 3
  link_kind: switched
  gpus_per_node: 8
  network: 200 Gb/s

a800:
  title: A800 SXM4 80GB
  aliases: [a800-sxm]
  vendor: NVIDIA
  architecture: ampere
  cores: 6912
  power: 400 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 2039 GB/s
  compute: {fp32: 19.5 TFLOP/s, bf16: 312 TFLOP/s, fp16: 312 TFLOP/s, int8: 624 TFLOP/s}
  link: 200 GB/s
  link_name: NVLink 3
  link_kind: switched
  gpus_per_node: 8
  network: 200 Gb/s

a100-pcie-40gb:
  title: A100 PCIe 40GB
  vendor: NVIDIA
  architecture: ampere
  cores: 6912
  power: 250 W
  memory: 40 GiB
  usable_memory: 39.5 GiB
  memory_bandwidth: 1555 GB/s
  compute: {fp32: 19.5 TFLOP/s, bf16: 312 TFLOP/s, fp16: 312 TFLOP/s, int8: 624 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 50 Gb/s

a100-pcie-80gb:
  title: A100 PCIe 80GB
  vendor: NVIDIA
  architecture: ampere
  cores: 6912
  power: 300 W
  memory: 80 GiB
  usable_memory: 79.2 GiB
  memory_bandwidth: 1935 GB/s
  compute: {fp32: 19.5 TFLOP/s, bf16: 312 TFLOP/s, fp16: 312 TFLOP/s, int8: 624 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 50 Gb/s

v100-sxm-16gb:
  title: V100 SXM2 16GB
  vendor: NVIDIA
  architecture: volta
  cores: 5120
  power: 300 W
  memory: 16 GiB
  usable_memory: 15.8 GiB
  memory_bandwidth: 900 GB/s
  compute: {fp32: 15.7 TFLOP/s, fp16: 125 TFLOP/s}
  link: 150 GB/s
  link_name: NVLink 2
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 8
  network: 50 Gb/s
  host_link: 16 GB/s
  host_memory: 512 GiB
  host_bandwidth: 200 GB/s

v100-sxm-32gb:
  title: V100 SXM2 32GB
  vendor: NVIDIA
  architecture: volta
  cores: 5120
  power: 300 W
  memory: 32 GiB
  usable_memory: 31.7 GiB
  memory_bandwidth: 900 GB/s
  compute: {fp32: 15.7 TFLOP/s, fp16: 125 TFLOP/s}
  link: 150 GB/s
  link_name: NVLink 2
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 8
  network: 50 Gb/s
  host_link: 16 GB/s
  host_memory: 512 GiB
  host_bandwidth: 200 GB/s

l40s:
  title: L40S
  vendor: NVIDIA
  architecture: ada
  cores: 18176
  power: 350 W
  memory: 48 GiB
  usable_memory: 45 GiB
  memory_bandwidth: 864 GB/s
  compute: {fp32: 91.6 TFLOP/s, bf16: 362.05 TFLOP/s, fp16: 362.05 TFLOP/s, fp8: 733 TFLOP/s, int8: 733 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 50 Gb/s

a40:
  title: A40
  vendor: NVIDIA
  architecture: ampere
  cores: 10752
  power: 300 W
  memory: 48 GiB
  usable_memory: 45 GiB
  memory_bandwidth: 696 GB/s
  compute: {fp32: 37.4 TFLOP/s, bf16: 149.7 TFLOP/s, fp16: 149.7 TFLOP/s, int8: 299.3 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 25 Gb/s

a30:
  title: A30
  vendor: NVIDIA
  architecture: ampere
  cores: 3584
  power: 165 W
  memory: 24 GiB
  usable_memory: 23.7 GiB
  memory_bandwidth: 933 GB/s
  compute: {fp32: 10.3 TFLOP/s, bf16: 165 TFLOP/s, fp16: 165 TFLOP/s, int8: 330 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 25 Gb/s

a10:
  title: A10
  vendor: NVIDIA
  architecture: ampere
  cores: 9216
  power: 150 W
  memory: 24 GiB
  usable_memory: 22.5 GiB
  memory_bandwidth: 600 GB/s
  compute: {fp32: 31.2 TFLOP/s, bf16: 125 TFLOP/s, fp16: 125 TFLOP/s, int8: 250 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 25 Gb/s

rtx-4090:
  title: RTX 4090
  vendor: NVIDIA
  architecture: ada-geforce
  cores: 16384
  power: 450 W
  memory: 24 GiB
  usable_memory: 23.6 GiB
  memory_bandwidth: 1008 GB/s
  compute: {fp32: 82.6 TFLOP/s, bf16: 165.2 TFLOP/s, fp16: 165.2 TFLOP/s, fp8: 330.3 TFLOP/s, int8: 660.6 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 12.5 Gb/s
  host_link: 32 GB/s
  host_memory: 128 GiB
  host_bandwidth: 80 GB/s

rtx-3090:
  title: RTX 3090
  vendor: NVIDIA
  architecture: ampere-geforce
  cores: 10496
  power: 350 W
  memory: 24 GiB
  usable_memory: 23.6 GiB
  memory_bandwidth: 936 GB/s
  compute: {fp32: 35.6 TFLOP/s, bf16: 71 TFLOP/s, fp16: 71 TFLOP/s, int8: 284 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 12.5 Gb/s
  host_link: 32 GB/s
  host_memory: 128 GiB
  host_bandwidth: 80 GB/s

rtx-3080:
  title: RTX 3080 10GB
  vendor: NVIDIA
  architecture: ampere-geforce
  cores: 8704
  power: 320 W
  memory: 10 GiB
  usable_memory: 9.8 GiB
  memory_bandwidth: 760 GB/s
  compute: {fp32: 29.8 TFLOP/s, bf16: 59.5 TFLOP/s, fp16: 59.5 TFLOP/s, int8: 238 TFLOP/s}
  link: 32 GB/s
  link_name: PCIe 4.0 x16
  link_kind: pcie
  gpus_per_node: 8
  network: 12.5 Gb/s
  host_link: 32 GB/s
  host_memory: 128 GiB
  host_bandwidth: 80 GB/s

mi355x:
  title: MI355X
  vendor: AMD
  architecture: cdna4
  cores: 16384
  power: 1400 W
  memory: 288 GiB
  usable_memory: 285.1 GiB
  memory_bandwidth: 8000 GB/s
  compute:
    {fp32: 157.3 TFLOP/s, bf16: 2500 TFLOP/s, fp16: 2500 TFLOP/s, fp8: 5000 TFLOP/s, int8: 5000 TFLOP/s,
     fp4: 10000 TFLOP/s}
  link: 535.5 GB/s
  link_name: Infinity Fabric (7 links)
  link_kind: mesh
  link_peers: 7
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

mi350x:
  title: MI350X
  vendor: AMD
  architecture: cdna4
  cores: 16384
  power: 1000 W
  memory: 288 GiB
  usable_memory: 285.1 GiB
  memory_bandwidth: 8000 GB/s
  # fp32 is assumed: the MI355X's share of the 16-bit peak
  compute:
    {fp32: 144.7 TFLOP/s, bf16: 2300 TFLOP/s, fp16: 2300 TFLOP/s, fp8: 4600 TFLOP/s, int8: 4600 TFLOP/s,
     fp4: 9200 TFLOP/s}
  link: 535.5 GB/s
  link_name: Infinity Fabric (7 links)
  link_kind: mesh
  link_peers: 7
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

mi325x:
  title: MI325X
  vendor: AMD
  architecture: cdna3
  cores: 19456
  power: 1000 W
  memory: 256 GiB
  usable_memory: 253.4 GiB
  memory_bandwidth: 6000 GB/s
  compute: {fp32: 163.4 TFLOP/s, bf16: 1307.4 TFLOP/s, fp16: 1307.4 TFLOP/s, fp8: 2614.9 TFLOP/s, int8: 2614.9 TFLOP/s}
  link: 448 GB/s
  link_name: Infinity Fabric (7 links)
  link_kind: mesh
  link_peers: 7
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

mi300x:
  title: MI300X
  vendor: AMD
  architecture: cdna3
  cores: 19456
  power: 750 W
  memory: 192 GiB
  usable_memory: 190 GiB
  memory_bandwidth: 5300 GB/s
  compute: {fp32: 163.4 TFLOP/s, bf16: 1307.4 TFLOP/s, fp16: 1307.4 TFLOP/s, fp8: 2614.9 TFLOP/s, int8: 2614.9 TFLOP/s}
  link: 448 GB/s
  link_name: Infinity Fabric (7 links)
  link_kind: mesh
  link_peers: 7
  gpus_per_node: 8
  network: 400 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

mi300a:
  title: MI300A
  vendor: AMD
  architecture: cdna3
  cores: 14592
  power: 550 W
  memory: 128 GiB
  usable_memory: 126.7 GiB
  memory_bandwidth: 5300 GB/s
  compute: {fp32: 122.6 TFLOP/s, bf16: 980.6 TFLOP/s, fp16: 980.6 TFLOP/s, fp8: 1961.2 TFLOP/s, int8: 1961.2 TFLOP/s}
  link: 384 GB/s  # assumed: six links of 64 GB/s
  link_name: Infinity Fabric
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 200 Gb/s
  host_link: 64 GB/s
  host_memory: 2 TiB
  host_bandwidth: 600 GB/s

mi250x:
  title: MI250X
  vendor: AMD
  architecture: cdna2
  cores: 14080
  power: 560 W
  memory: 128 GiB
  usable_memory: 126.7 GiB
  memory_bandwidth: 3276.8 GB/s
  compute: {fp32: 47.9 TFLOP/s, bf16: 383 TFLOP/s, fp16: 383 TFLOP/s, int8: 383 TFLOP/s}
  link: 350 GB/s
  link_name: Infinity Fabric (7 links)
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 200 Gb/s

# One of the package's two dies, as software sees it, with half of each figure.
mi250x-gcd:
  title: MI250X (one die)
  vendor: AMD
  architecture: cdna2
  cores: 7040
  power: 280 W
  memory: 64 GiB
  usable_memory: 63.3 GiB
  memory_bandwidth: 1638.4 GB/s
  compute: {fp32: 23.95 TFLOP/s, bf16: 191.5 TFLOP/s, fp16: 191.5 TFLOP/s, int8: 191.5 TFLOP/s}
  link: 175 GB/s
  link_name: Infinity Fabric
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 8
  network: 100 Gb/s

mi250:
  title: MI250
  vendor: AMD
  architecture: cdna2
  cores: 13312
  power: 560 W
  memory: 128 GiB
  usable_memory: 126.7 GiB
  memory_bandwidth: 3276.8 GB/s
  compute: {fp32: 45.3 TFLOP/s, bf16: 362.1 TFLOP/s, fp16: 362.1 TFLOP/s, int8: 362.1 TFLOP/s}
  link: 300 GB/s
  link_name: Infinity Fabric (6 links)
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 200 Gb/s

mi210:
  title: MI210
  vendor: AMD
  architecture: cdna2
  cores: 6656
  power: 300 W
  memory: 64 GiB
  usable_memory: 63.4 GiB
  memory_bandwidth: 1638.4 GB/s
  compute: {fp32: 22.6 TFLOP/s, bf16: 181 TFLOP/s, fp16: 181 TFLOP/s, int8: 181 TFLOP/s}
  link: 150 GB/s
  link_name: Infinity Fabric bridge (3 links)
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 50 Gb/s

mi100:
  title: MI100
  vendor: AMD
  architecture: cdna1
  cores: 7680
  power: 300 W
  memory: 32 GiB
  usable_memory: 31.7 GiB
  memory_bandwidth: 1228.8 GB/s
  compute: {fp32: 23.1 TFLOP/s, bf16: 92.3 TFLOP/s, fp16: 184.6 TFLOP/s, int8: 184.6 TFLOP/s}
  link: 138 GB/s  # assumed: three links of 46 GB/s
  link_name: Infinity Fabric bridge (3 links)
  link_kind: mesh
  link_peers: 3
  gpus_per_node: 4
  network: 50 Gb/s
