// Where a page goes.
#pragma once

#include <functional>
#include <string>

#include "cli/command.hpp"

namespace ranksweep {

struct PageFile {
  std::string path;
  bool force = false;
};

// -o and --force.
void add_page_file_options(cli::Command& command, PageFile& file);

// Refuses to replace a file unasked, before it calls `make`.
void write_page(const PageFile& file, const std::function<std::string()>& make);

}  // namespace ranksweep
