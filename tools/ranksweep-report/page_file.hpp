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

// Checks the path before it calls `make`, so the page's inputs must be noted by then.
void write_page(const PageFile& file, const std::function<std::string()>& make);

}  // namespace ranksweep
