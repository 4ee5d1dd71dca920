#include "ranksweep-report/page_file.hpp"

#include <fmt/core.h>

#include "io/datasets/input_files.hpp"
#include "io/output/output.hpp"
#include "io/output/streams.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep {

void add_page_file_options(cli::Command& command, PageFile& file) {
  command.option("-o,--output", file.path, "The HTML file to write", cli::Need::required);
  command.flag("--force", file.force, "Replace the file if it exists");
}

void write_page(const PageFile& file, const std::function<std::string()>& make) {
  if (datasets::is_result_file(file.path)) {
    throw text::InputError(
        fmt::format("{} is an HDF5 file, which a page never replaces; name a .html file", file.path));
  }
  output::Output output(file.path, file.force);
  const std::string html = make();
  output.write(html);
  output::announce(fmt::format("Wrote {} ({})", text::printable(file.path), text::human_bytes(html.size())));
}

}  // namespace ranksweep
