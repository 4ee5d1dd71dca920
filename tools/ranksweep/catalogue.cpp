// The commands `devices` and `models`.
#include "io/spec/catalogue.hpp"

#include <memory>

#include "cli/command.hpp"
#include "core/layers/parameters.hpp"

namespace ranksweep {
namespace {

bool is_for_people(format::Format format) {
  return format == format::Format::table || format == format::Format::markdown;
}

// A column without a heading is left out of the tables that people read, to keep them narrow.
void print_catalogue(format::Table table, format::Format format) {
  for (std::size_t column = table.columns.size(); is_for_people(format) && column-- > 0;) {
    if (!table.columns[column].heading.empty()) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<format::Value>& row : table.rows) row.erase(row.begin() + offset);
  }
  format::print(format::render(table, format));
}

format::Table device_catalogue_table() {
  format::Table table{{{"name", "device"},
                       {"title"},
                       {"vendor"},
                       {"architecture"},
                       {"cores", "cores", format::Style::commas},
                       {"memory_gib", "GiB"},
                       {"usable_memory_gib", "usable"},
                       {"memory_gb_per_s", "memory GB/s"},
                       {"fp32_tflops"},
                       {"fp16_tflops", "fp16 TFLOP/s"},
                       {"bf16_tflops", "bf16"},
                       {"fp8_tflops", "fp8"},
                       {"int8_tflops"},
                       {"link_name"},
                       {"link_gb_per_s", "link GB/s"},
                       {"link_kind", "link"},
                       {"gpus_per_node", "node"},
                       {"link_domain"},
                       {"network_gbit_per_gpu", "network Gb/s"},
                       {"power_w", "W"},
                       {"fp4_tflops"},
                       {"host_link_gb_per_s"},
                       {"host_memory_gib"}}};
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const hardware::Pool& pool = entry.pool;
    const hardware::Device& device = pool.device;
    const auto peak = [&](hardware::Dtype dtype) {
      return device.peak_for(dtype) > 0 ? device.peak_for(dtype) / 1e12 : kUnknown;
    };
    table.rows.push_back({device.name,
                          entry.title,
                          entry.vendor,
                          device.architecture,
                          device.cores,
                          device.memory / kGiB,
                          device.usable_memory / kGiB,
                          device.memory_bandwidth / 1e9,
                          peak(hardware::Dtype::fp32),
                          peak(hardware::Dtype::fp16),
                          peak(hardware::Dtype::bf16),
                          peak(hardware::Dtype::fp8),
                          peak(hardware::Dtype::int8),
                          entry.link_name,
                          device.link / 1e9,
                          name_of(device.link_kind),
                          pool.gpus_per_node,
                          pool.domain_size(),
                          pool.network * 8 / 1e9,
                          device.power,
                          peak(hardware::Dtype::fp4),
                          pool.host_link / 1e9,
                          pool.host_memory / kGiB});
  }
  return table;
}

format::Table model_catalogue_table() {
  constexpr int kLearnedPositions = 2048;
  format::Table table{{{"name", "model"},
                       {"family", "family"},
                       {"parameters", "parameters", format::Style::count},
                       {"active_parameters", "active", format::Style::count},
                       {"layers", "layers"},
                       {"hidden", "hidden"},
                       {"ffn", "ffn"},
                       {"heads", "heads"},
                       {"kv_heads", "kv_heads"},
                       {"head_dim"},
                       {"vocab", "vocab"},
                       {"experts", "experts"},
                       {"top_k", "top_k"},
                       {"source", "source"}}};
  for (const spec::CatalogueModel& entry : spec::catalogue_models()) {
    const model::Model& model = entry.model;
    table.rows.push_back({model.name, name_of(model.family), layers::count_parameters(model, kLearnedPositions),
                          layers::count_active_parameters(model, kLearnedPositions), model.layers, model.hidden,
                          model.ffn, model.heads, model.kv_heads, model.head_dim, model.vocab, model.experts,
                          model.top_k, entry.source});
  }
  return table;
}

cli::Action define_listing(cli::Command& command, const char* example, format::Table (*make_table)()) {
  auto format = std::make_shared<format::Format>(format::Format::table);
  command.format(*format);
  command.example(example);
  return [format, make_table] { print_catalogue(make_table(), *format); };
}

const cli::CommandRegistration kDevicesCommand(90, "devices", "List the built-in devices", [](cli::Command& command) {
  return define_listing(command, "ranksweep devices --format csv", device_catalogue_table);
});

const cli::CommandRegistration kModelsCommand(91, "models", "List the built-in models", [](cli::Command& command) {
  return define_listing(command, "ranksweep models", model_catalogue_table);
});

}  // namespace
}  // namespace ranksweep
