#include "io/output/file_stream.hpp"

#include <utility>

#include "io/output/rules.hpp"

namespace ranksweep::output {

FileStream::FileStream(const std::string& path, std::string shown)
    : shown_(std::move(shown)), file_(std::fopen(path.c_str(), "wbx")) {
  if (!file_) throw_write_error(shown_);
}

void FileStream::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) throw_write_error(shown_);
}

void FileStream::close() {
  if (std::fclose(file_.release()) != 0) throw_write_error(shown_);
}

}  // namespace ranksweep::output
