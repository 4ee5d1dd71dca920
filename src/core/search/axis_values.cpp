#include "core/search/axis_values.hpp"

#include <numeric>

namespace ranksweep::search {
namespace {

std::vector<int> divisors(int number) {
  std::vector<int> found;
  for (int divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor * divisor != number) found.push_back(number / divisor);
  }
  std::ranges::sort(found);
  return found;
}

template <typename T>
std::vector<T> every_value(std::string_view key, const parallel::Setting& setting) {
  const model::Model& model = *setting.model;
  const int gpus = setting.cluster->gpus();
  std::vector<T> values;
  if constexpr (std::is_same_v<T, bool>) {
    values = {false, true};
  } else if constexpr (std::is_same_v<T, parallel::Split>) {
    values = {parallel::Split{parallel::SplitKind::even}, parallel::Split{parallel::SplitKind::balanced}};
  } else if constexpr (std::is_enum_v<T>) {
    for (std::size_t index = 0; index < kCountOf<T>; ++index) values.push_back(static_cast<T>(index));
  } else if (key == "tp") {
    values = divisors(std::gcd(model.heads, gpus));
  } else if (key == "pp") {
    values = divisors(gpus);
    std::erase_if(values, [&](int pp) { return pp > model.layers + 2; });
  } else if (key == "cp") {
    values = divisors(setting.training->seq_len % 2 == 0 ? std::gcd(setting.training->seq_len / 2, gpus) : 1);
  } else if (key == "ep") {
    values = divisors(model.has_experts() ? std::gcd(model.experts, gpus) : 1);
  } else if (key == "etp" && model.has_experts()) {
    values = divisors(std::gcd(model.expert_ffn, gpus));
  } else if (key == "micro_batch") {
    values = divisors(setting.training->global_batch);
  } else if (key == "vpp") {
    values.resize(model.layers / 2 + 1);
    std::iota(values.begin(), values.end(), 1);
  } else if (key == "zero") {
    values = {0, 1, 2, 3};
  } else {
    values = {0};  // dp, and a dense model's etp, follow from the other keys
  }
  return values;
}

}  // namespace

LayoutAxes axis_values(const LayoutAxes& axes, const parallel::Setting& setting) {
  LayoutAxes resolved = axes;
  const parallel::Layout defaults;
  const auto resolve = [&]<typename T>(std::string_view key, std::string_view /*meaning*/, Axis<T>& axis,
                                       const T& fallback) {
    if (axis.automatic) axis.values = every_value<T>(key, setting);
    if (axis.values.empty()) axis.values = {fallback};
  };
  parallel::visit_layout_keys(resolve, resolved, defaults);
  return resolved;
}

}  // namespace ranksweep::search
