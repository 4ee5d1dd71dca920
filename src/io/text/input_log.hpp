// The files that a command reads, so that it never writes over one of them.
#pragma once

#include <optional>
#include <string>

namespace ranksweep::text {

// Inputs are remembered only while one of these exists, which in the two programs is the whole of a command.
// Only one may exist at a time.
class InputLog {
 public:
  InputLog();
  InputLog(const InputLog&) = delete;
  InputLog& operator=(const InputLog&) = delete;
  ~InputLog();
};

// Every reader calls it with the path that it opens. Any thread may.
void note_input(const std::string& path);

// The name under which the file at `path` was noted, which differs from `path` for a link or another spelling.
std::optional<std::string> noted_input(const std::string& path);

}  // namespace ranksweep::text
