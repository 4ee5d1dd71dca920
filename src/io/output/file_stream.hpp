// A new file that is written from start to end. Every call throws RunError when the disk takes no more.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace ranksweep::output {

class FileStream {
 public:
  // `shown` stands for the path in messages.
  FileStream(const std::string& path, std::string shown);

  void write(std::string_view bytes);
  // The file is whole only once this has returned.
  void close();

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::string shown_;
  std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace ranksweep::output
