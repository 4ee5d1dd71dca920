#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "io/spec/spec.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::spec {

inline constexpr const char* kSmallSpec =
    "model: llama-3-8b\ncluster: 16 x h100-sxm\ntraining: {seq_len: 4096, global_batch: 64}\n";

inline Spec small_spec(const std::vector<std::string>& settings, const std::string& more = "") {
  return load_spec_text(kSmallSpec + more, "spec.yaml", {.settings = settings});
}

template <typename Call>
std::string input_error_of(Call call) {
  try {
    call();
  } catch (const text::InputError& error) {
    return error.what();
  }
  return "no error";
}

template <typename Call>
std::string warnings_of(Call call) {
  testing::internal::CaptureStderr();
  call();
  return testing::internal::GetCapturedStderr();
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

#define EXPECT_SAYS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

}  // namespace ranksweep::spec
