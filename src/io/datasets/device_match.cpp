#include "io/datasets/device_match.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/datasets/facts.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

bool has_any_word(const std::vector<std::string>& words, Aliases wanted) {
  return std::ranges::find_first_of(words, wanted) != words.end();
}

bool has_digit(const std::string& word) { return word.find_first_of("0123456789") != std::string::npos; }

// What tells the variants of one chip apart.
struct DeviceTraits {
  std::string form, memory;

  explicit DeviceTraits(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      // Drivers call the H100 SXM "H100 80GB HBM3".
      if (word.starts_with("sxm") || (word == "hbm3" && form.empty())) form = "sxm";
      if (word == "pcie" || word == "nvl") form = word;
      if (word.ends_with("gb") && has_digit(word)) memory = word;
    }
  }
};

struct DeviceCandidate {
  const spec::CatalogueDevice* entry;
  int conflicts;  // one of form weighs more than one of memory
  std::size_t length;

  auto rank() const { return std::pair(conflicts, ~length); }
};

}  // namespace

std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char letter : text::lower_case(name)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

DeviceMatch match_device(std::string_view reported) {
  if (const spec::CatalogueDevice* exact = spec::find_device(reported)) return {exact};
  const std::vector<std::string> words = words_in(reported);
  // Another chip under a like name, or a slice of one.
  if (has_any_word(words, {"ti", "super", "laptop", "mobile", "mig", "d"})) return {};
  const DeviceTraits seen(words);
  const auto differ = [](const std::string& left, const std::string& right) {
    return !left.empty() && !right.empty() && left != right;
  };
  std::vector<DeviceCandidate> candidates;
  for (const spec::CatalogueDevice& entry : spec::catalogue_devices()) {
    const std::vector<std::string> own = words_in(entry.pool.device.name + " " + entry.title);
    const auto chip = std::ranges::find_if(own, has_digit);
    if (chip == own.end() || !has_any_word(words, {*chip})) continue;
    const DeviceTraits traits(own);
    candidates.push_back({&entry,
                          (differ(seen.form, traits.form) ? 2 : 0) + (differ(seen.memory, traits.memory) ? 1 : 0),
                          chip->size()});
  }
  if (candidates.empty()) return {};
  const DeviceCandidate& best = *std::ranges::min_element(candidates, {}, &DeviceCandidate::rank);
  const hardware::Device& device = best.entry->pool.device;
  const bool rivalled = std::ranges::any_of(candidates, [&](const DeviceCandidate& other) {
    const hardware::Device& rival = other.entry->pool.device;
    return other.conflicts == best.conflicts && (rival.cores != device.cores || rival.peak != device.peak);
  });
  return {best.entry, rivalled || best.conflicts > 0};
}

int cores_per_multiprocessor(std::string_view description, double capability) {
  const std::vector<std::string> words = words_in(description);
  const bool instinct = std::ranges::any_of(words, [](const std::string& word) {
    return (word.starts_with("mi") && has_digit(word)) || word.starts_with("gfx");
  });
  if (instinct || has_any_word(words, {"amd", "instinct", "radeon", "rocm"})) return 64;
  // Volta, Turing and the data-centre Ampere chip have 64; so has the P100, at 6.0.
  if (!std::isnan(capability)) return capability == 6 || (capability >= 7 && capability <= 8) ? 64 : 128;
  return has_any_word(words, {"a100", "a800", "a30", "v100", "v100s", "p100", "t4", "2080", "2070", "2060"}) ? 64 : 128;
}

}  // namespace ranksweep::datasets
