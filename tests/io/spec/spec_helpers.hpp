#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "helpers.hpp"
#include "io/spec/spec.hpp"

namespace ranksweep::spec {

inline constexpr const char* kSmallSpec =
    "model: llama-3-8b\ncluster: 16 x h100-sxm\ntraining: {seq_len: 4096, global_batch: 64}\n";

inline Spec small_spec(const std::vector<std::string>& settings, const std::string& more = "") {
  return load_spec_text(kSmallSpec + more, "spec.yaml", {.settings = settings});
}

// A file that lasts as long as the object.
struct ScratchFile {
  ScratchFile(const std::string& name, const std::string& text)
      : path(testing::TempDir() + std::to_string(getpid()) + "-" + name) {
    std::ofstream(path) << text;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::remove(path.c_str()); }

  std::string path;
};

}  // namespace ranksweep::spec
