// Gives a fuzz target each of its saved inputs, without libFuzzer. The program's argument names their folders.
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace ranksweep {
namespace {

// A target aborts on a fault, so the last path that is printed is the input to blame.
int replay(const std::filesystem::path& folder) {
  int inputs = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    std::cerr << path.string() << '\n';
    // Of the exact size, so that ASan sees a read past its end.
    std::vector<char> bytes(std::filesystem::file_size(path));
    EXPECT_TRUE(std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) << path;
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
    ++inputs;
  }
  return inputs;
}

std::string input_kind() { return testing::internal::GetArgvs().back(); }

TEST(Fuzz, SurvivesItsSeeds) { EXPECT_GT(replay("tests/fuzz/seeds/" + input_kind()), 0); }

TEST(Fuzz, SurvivesWhatFuzzingFound) { EXPECT_GT(replay("tests/fuzz/corpus/" + input_kind()), 0); }

}  // namespace
}  // namespace ranksweep
