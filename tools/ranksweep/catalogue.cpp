// The commands `devices` and `models`.
#include "spec/catalogue.hpp"

#include <memory>

#include "cli/command.hpp"
#include "model/parameters.hpp"

namespace ranksweep {
namespace {

bool is_for_people(Format format) { return format == Format::table || format == Format::markdown; }

// A column without a heading is left out of the tables that people read, to keep them narrow.
void print_catalogue(Table table, Format format) {
  for (std::size_t column = table.columns.size(); is_for_people(format) && column-- > 0;) {
    if (!table.columns[column].heading.empty()) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<Value>& row : table.rows) row.erase(row.begin() + offset);
  }
  print(render(table, format));
}

Table device_catalogue_table() {
  Table table{{{"name", "device"},
               {"title"},
               {"vendor"},
               {"architecture"},
               {"cores", "cores", Style::commas},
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
               {"power_w", "W"}}};
  for (const CatalogueDevice& entry : catalogue_devices()) {
    const Pool& pool = entry.pool;
    const Device& device = pool.device;
    const auto peak = [&](Dtype dtype) {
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
                          peak(Dtype::fp32),
                          peak(Dtype::fp16),
                          peak(Dtype::bf16),
                          peak(Dtype::fp8),
                          peak(Dtype::int8),
                          entry.link_name,
                          device.link / 1e9,
                          name_of(device.link_kind),
                          pool.gpus_per_node,
                          pool.domain_size(),
                          pool.network * 8 / 1e9,
                          device.power});
  }
  return table;
}

Table model_catalogue_table() {
  constexpr int kLearnedPositions = 2048;
  Table table{{{"name", "model"},
               {"family", "family"},
               {"parameters", "parameters", Style::count},
               {"active_parameters", "active", Style::count},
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
  for (const CatalogueModel& entry : catalogue_models()) {
    const Model& model = entry.model;
    table.rows.push_back({model.name, name_of(model.family), count_parameters(model, kLearnedPositions),
                          count_active_parameters(model, kLearnedPositions), model.layers, model.hidden, model.ffn,
                          model.heads, model.kv_heads, model.head_dim, model.vocab, model.experts, model.top_k,
                          entry.source});
  }
  return table;
}

Action define_listing(Command& command, const char* example, Table (*make_table)()) {
  auto format = std::make_shared<Format>(Format::table);
  command.format(*format);
  command.example(example);
  return [format, make_table] { print_catalogue(make_table(), *format); };
}

const CommandRegistration kDevicesCommand(90, "devices", "List the built-in devices", [](Command& command) {
  return define_listing(command, "ranksweep devices --format csv", device_catalogue_table);
});

const CommandRegistration kModelsCommand(91, "models", "List the built-in models", [](Command& command) {
  return define_listing(command, "ranksweep models", model_catalogue_table);
});

}  // namespace
}  // namespace ranksweep
