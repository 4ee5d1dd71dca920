#include "io/output/output.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "io/output/rules.hpp"
#include "io/output/streams.hpp"
#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"

namespace ranksweep::output {
namespace {

namespace fs = std::filesystem;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::KilledBySignal;
using Tree = std::map<std::string, std::string>;

// Each test works in an empty folder of its own.
class OutputTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    fs::current_path(folder_);
  }
  void TearDown() override {
    fs::current_path(start_);
    fs::remove_all(folder_);
  }

 private:
  fs::path start_ = fs::current_path();
  std::string folder_ = testing::TempDir() + "output_test_XXXXXX";
};
using OutputDeathTest = OutputTest;

void save(const std::string& path, const std::string& text) {
  fs::create_directories(folder_of(path));
  std::ofstream(path) << text;
}

// Every entry under the working folder, with its text if it is a regular file.
Tree tree() {
  Tree found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
    std::ostringstream text;
    if (fs::is_regular_file(entry.symlink_status())) text << std::ifstream(entry.path()).rdbuf();
    found[entry.path().lexically_normal()] = text.str();
  }
  return found;
}

void add(Output& output, const std::string& name, const std::string& text) {
  FileStream file = output.create(name);
  file.write(text);
  file.close();
}

// The message with which the output is refused; empty when it is not.
std::string refusal(const std::string& path, bool force, const std::vector<std::string>& patterns = {}) {
  const Tree before = tree();
  std::string message;
  try {
    const Output output(path, patterns, force);
  } catch (const text::InputError& error) {
    message = error.what();
  }
  EXPECT_EQ(tree(), before);
  return message;
}

TEST_F(OutputTest, AFileChangesOnlyAtTheCommit) {
  save("out", "old");
  Output output("out", true);
  add(output, "", "newer");
  EXPECT_EQ(tree().at("out"), "old");
  output.commit();
  EXPECT_EQ(tree(), (Tree{{"out", "newer"}}));
  EXPECT_EQ(output.files(), 1);
  EXPECT_EQ(output.bytes(), 5);
}

TEST_F(OutputTest, WhatIsNotCommittedIsRemoved) {
  {
    Output output("out", {"trace-#/rank-#"}, false);
    add(output, "trace-0/rank-0", "text");
    EXPECT_EQ(tree().size(), 3);
  }
  EXPECT_EQ(tree(), Tree());
}

TEST_F(OutputTest, TheLongestNameCanBeWritten) {
  const std::string name(255, 'x');
  Output(name, false).write("text");
  EXPECT_EQ(tree(), (Tree{{name, "text"}}));
  EXPECT_THAT(refusal(name + "x", false), HasSubstr("too long"));
}

TEST_F(OutputTest, ReplacesOnlyARegularFileAndOnlyWithForce) {
  save("folder/file", "old");
  fs::create_symlink("folder/file", "link");
  fs::create_symlink("absent", "dangling");
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  EXPECT_EQ(refusal("folder/file", true), "");
  EXPECT_THAT(refusal("folder/file", false), HasSubstr("--force"));
  EXPECT_THAT(refusal("folder", true), HasSubstr("is a folder"));
  EXPECT_THAT(refusal("link", true), HasSubstr("is a symbolic link"));
  EXPECT_THAT(refusal("dangling", true), HasSubstr("is a symbolic link"));
  EXPECT_THAT(refusal("pipe", true), HasSubstr("is a named pipe"));
  EXPECT_THAT(refusal("new/", true), HasSubstr("name a file"));
  EXPECT_THAT(refusal("absent/file", true), HasSubstr("cannot write in absent"));
  EXPECT_THAT(refusal("folder/file", true, {"rank-#"}), HasSubstr("where a folder is needed"));
}

TEST_F(OutputTest, KnowsAnInputUnderEveryName) {
  save("input", "mine");
  save("copy", "mine");
  fs::create_hard_link("input", "hard");
  fs::create_symlink("input", "soft");
  {
    const text::InputLog log;
    text::note_input("soft");
    for (const char* name : {"input", "./input", "hard", "soft"}) {
      EXPECT_THAT(refusal(name, true), HasSubstr("is the input")) << name;
    }
    EXPECT_EQ(refusal("copy", true), "");
  }
  text::note_input("input");
  EXPECT_EQ(refusal("input", true), "") << "without a log, nothing is an input";
}

TEST_F(OutputTest, ChecksAgainAtTheCommit) {
  const text::InputLog log;
  save("read later", "mine");
  Output appears("appears", false);
  Output becomes_pipe("pipe", true);
  Output read_later("read later", true);
  save("appears", "mine");
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  text::note_input("read later");
  for (Output* output : {&appears, &becomes_pipe, &read_later}) EXPECT_THROW(output->write("new"), text::InputError);
  EXPECT_EQ(tree().at("appears"), "mine");
  EXPECT_TRUE(fs::is_fifo("pipe"));
  EXPECT_EQ(tree().at("read later"), "mine");
}

TEST_F(OutputTest, AFolderLosesOnlyItsEarlierOutput) {
  for (const char* name : {"out/rank-0.json", "out/rank-17.json", "out/rank-.json", "out/rank-1.json.bak"}) {
    save(name, "old");
  }
  EXPECT_THAT(refusal("out", false, {"rank-#.json"}), HasSubstr("out/rank-0.json exists"));
  Output output("out/", {"rank-#.json"}, true);
  add(output, "rank-0.json", "a");
  add(output, "rank-1.json", "bc");
  output.commit();
  EXPECT_EQ(tree(), (Tree{{"out", ""},
                          {"out/rank-0.json", "a"},
                          {"out/rank-1.json", "bc"},
                          {"out/rank-.json", "old"},
                          {"out/rank-1.json.bak", "old"}}));
  EXPECT_EQ(output.files(), 2);
  EXPECT_EQ(output.bytes(), 3);
}

TEST_F(OutputTest, AFolderIsCheckedWholeBeforeAnyFileMoves) {
  save("out/rank-0", "old");
  Output output("out", {"rank-#"}, true);
  add(output, "rank-0", "new");
  add(output, "rank-1", "new");
  ASSERT_EQ(mkfifo("out/rank-1", 0600), 0);
  EXPECT_THROW(output.commit(), text::InputError);
  EXPECT_EQ(tree().at("out/rank-0"), "old");
}

// The alarm ends the test if the signal does not.
[[noreturn]] void wait_for_the_end() {
  alarm(60);
  while (true) pause();
}

TEST_F(OutputDeathTest, ASignalRemovesEveryUnfinishedOutput) {
  const auto interrupt = [](int number) {
    std::signal(number, SIG_DFL);
    Output file("file", false);
    Output folder("folder", {"trace-#/rank-#"}, false);
    add(file, "", "text");
    add(folder, "trace-0/rank-0", "text");
    std::raise(number);
    wait_for_the_end();
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    EXPECT_EXIT(interrupt(number), KilledBySignal(number), "");
    EXPECT_EQ(tree(), Tree());
  }
}

TEST_F(OutputDeathTest, ADeferredSignalWaitsForTheLock) {
  const auto interrupt = [] {
    const StagingFolder staging("out", "out");
    {
      const auto deferred = StagingFolder::defer_signals();
      std::raise(SIGTERM);
      usleep(50'000);
      save(staging.path() + "/file", "whole");
      fs::rename(staging.path() + "/file", "out");
    }
    wait_for_the_end();
  };
  EXPECT_EXIT(interrupt(), KilledBySignal(SIGTERM), "");
  EXPECT_EQ(tree(), (Tree{{"out", "whole"}}));
}

TEST_F(OutputDeathTest, SignalsAreLeftAsTheyWereFound) {
  const auto write = [] {
    std::signal(SIGHUP, SIG_IGN);
    Output output("out", false);
    add(output, "", "text");
    std::raise(SIGHUP);
    output.commit();
    const bool restored = std::signal(SIGTERM, SIG_DFL) == SIG_DFL && std::signal(SIGHUP, SIG_DFL) == SIG_IGN;
    _exit(restored ? 0 : 1);
  };
  EXPECT_EXIT(write(), ExitedWithCode(0), "");
  EXPECT_EQ(tree(), (Tree{{"out", "text"}}));
}

TEST_F(OutputDeathTest, AFileSizeLimitIsAnError) {
  const auto write = [] {
    guard_standard_streams();
    const rlimit limit{.rlim_cur = 100, .rlim_max = 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      Output("out", false).write(std::string(101, 'x'));
    } catch (const text::RunError& error) {
      announce(error.what());
      _exit(1);
    }
  };
  EXPECT_EXIT(write(), ExitedWithCode(1), "out: cannot write: File too large");
  EXPECT_EQ(tree(), Tree());
}

TEST_F(OutputDeathTest, AClosedStreamNeverBecomesAFile) {
  const auto print = [] {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
    guard_standard_streams();
    for (const char* name : {"a", "b", "c"}) open(name, O_WRONLY | O_CREAT, 0600);
    announce("a line");
    _exit(write(STDOUT_FILENO, "x", 1) < 0 && errno == EBADF ? 0 : 1);
  };
  EXPECT_EXIT(print(), ExitedWithCode(0), "");
  EXPECT_EQ(tree(), (Tree{{"a", ""}, {"b", ""}, {"c", ""}}));
}

}  // namespace
}  // namespace ranksweep::output
