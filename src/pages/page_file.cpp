#include "pages/page_file.hpp"

#include <fmt/core.h>

#include "data/input_files.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

namespace ranksweep {

void add_page_file_options(Command& command, PageFile& file) {
  command.option("-o,--output", file.path, "The HTML file to write", Need::required);
  command.flag("--force", file.force, "Replace the file if it exists");
}

void write_page(const PageFile& file, const std::function<std::string()>& make) {
  if (is_result_file(file.path)) {
    throw InputError(fmt::format("{} is an HDF5 file, which a page never replaces; name a .html file", file.path));
  }
  refuse_to_replace(file.path, file.force);
  const std::string html = make();
  write_file(file.path, html);
  fmt::print(stderr, "Wrote {} ({})\n", printable(file.path), human_bytes(html.size()));
}

}  // namespace ranksweep
