#include "analysis/export/writers.hpp"

namespace ranksweep::exports {
namespace {

template <typename First, typename Second>
std::string_view dotted_name(First first, Second second) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const std::string_view one : names_of(First{})) {
      for (const std::string_view other : names_of(Second{})) all.push_back(std::string(one).append(".").append(other));
    }
    return all;
  }();
  return names[index_of(first) * kCountOf<Second> + index_of(second)];
}

}  // namespace

std::string_view compute_name(const timeline::ComputeRows& compute, std::size_t row) {
  return dotted_name(compute.compute_type[row], compute.phase[row]);
}

std::string_view message_name(const timeline::MessageRows& messages, std::size_t row) {
  return dotted_name(messages.group[row], messages.collective_type[row]);
}

}  // namespace ranksweep::exports
