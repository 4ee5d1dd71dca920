#include <memory>

#include "analysis/web/analyzer_page.hpp"
#include "cli/command.hpp"
#include "io/spec/profile_file.hpp"
#include "ranksweep-report/page_file.hpp"

namespace ranksweep {
namespace {

cli::Action define_analyzer(cli::Command& command) {
  auto file = std::make_shared<PageFile>();
  auto profile = std::make_shared<std::string>();
  add_page_file_options(command, *file);
  command.option("--profile", *profile, "Fitted constants from `ranksweep calibrate`, over the built-in ones");
  command.example("ranksweep-report analyzer -o analyzer.html");
  return [file, profile] {
    const hardware::Profile own = profile->empty() ? hardware::Profile{} : spec::read_profile(*profile);
    write_page(*file, [&] { return web::analyzer_page(own, profile->substr(profile->rfind('/') + 1)); });
  };
}

const cli::CommandRegistration kAnalyzerCommand(110, "analyzer", "Write the live estimate as one offline page",
                                                define_analyzer);

}  // namespace
}  // namespace ranksweep
