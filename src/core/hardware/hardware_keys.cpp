#include "core/hardware/hardware_keys.hpp"

namespace ranksweep::hardware {
namespace {

template <Dtype Type>
Field<Device> peak() {
  return {{name_of(Type), Measure::flop_rate, 0, kMostFlops, "Dense peak; 0 where the device lacks the dtype"},
          [](const Device& device) { return KeyValue{device.peak_for(Type)}; },
          [](Device& device, const KeyValue& value) { device.peak[index_of(Type)] = value.number; }};
}

}  // namespace

const std::vector<Field<Device>>& device_keys() {
  using D = Device;
  static const std::vector<Field<D>> keys{
      field<D, &D::memory>({"memory", Measure::bytes, 0x1p20, kMostBytes, "Nominal memory"}),
      field<D, &D::usable_memory>({"usable_memory", Measure::bytes, 1, kMostBytes, "What the driver leaves"}),
      field<D, &D::memory_bandwidth>({"memory_bandwidth", Measure::byte_rate, 1e6, kMostRate, "Of that memory"}),
      field<D, &D::link>({"link", Measure::byte_rate, 1e6, kMostRate, "To the node's other GPUs, each way"}),
      field<D, &D::link_kind>({.name = "link_kind", .meaning = "How the GPUs of a node reach each other"}),
      field<D, &D::link_peers>({"link_peers", Measure::whole, 1, 1024, "GPUs that a mesh's link is summed over"}),
      field<D, &D::cores>({"cores", Measure::whole, 0, 1e9, "CUDA cores or stream processors; 0: unknown"}),
      field<D, &D::power>({"power", Measure::watts, 1, 1e6, "Rated power"}),
      field<D, &D::power_limit>({"power_limit", Measure::fraction, 0.2, 1, "Share of that which it may draw"}),
  };
  return keys;
}

const std::vector<Field<Device>>& peak_keys() {
  static const std::vector<Field<Device>> keys{peak<Dtype::bf16>(), peak<Dtype::fp16>(), peak<Dtype::fp32>(),
                                               peak<Dtype::fp8>(),  peak<Dtype::int8>(), peak<Dtype::fp4>()};
  return keys;
}

const std::vector<Field<Pool>>& pool_keys() {
  using P = Pool;
  static const std::vector<Field<P>> keys{
      field<P, &P::gpus_per_node>({"gpus_per_node", Measure::whole, 1, kMostGpus, "GPUs in a node"}),
      field<P, &P::network>({"network", Measure::bit_rate, 1.25e5, kMostRate, "For each GPU and direction"}),
      field<P, &P::link_domain>({"link_domain", Measure::whole, 0, kMostGpus, "GPUs that the link joins; 0: a node"}),
      field<P, &P::oversubscription>({"oversubscription", Measure::real, 1, 1000, "Of the network's spine"}),
      field<P, &P::gpus_per_leaf>({"gpus_per_leaf", Measure::whole, 0, kMostGpus, "GPUs under one leaf switch"}),
      field<P, &P::price>({"price", Measure::real, 0, 1e9, "Of a GPU-hour, in any currency"}),
      field<P, &P::host_link>({"host_link", Measure::byte_rate, 1e6, kMostRate, "From a GPU to its host, each way"}),
      field<P, &P::host_memory>({"host_memory", Measure::bytes, 0x1p20, kMostBytes, "A node's own memory"}),
      field<P, &P::host_bandwidth>({"host_bandwidth", Measure::byte_rate, 1e6, kMostRate, "Of a node's own memory"}),
  };
  return keys;
}

}  // namespace ranksweep::hardware
