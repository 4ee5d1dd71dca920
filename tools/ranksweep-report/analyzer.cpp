#include <memory>

#include "analyzer/analyzer_page.hpp"
#include "cli/command.hpp"
#include "pages/page_file.hpp"
#include "spec/profile_file.hpp"

namespace ranksweep {
namespace {

Action define_analyzer(Command& command) {
  auto file = std::make_shared<PageFile>();
  auto profile = std::make_shared<std::string>();
  add_page_file_options(command, *file);
  command.option("--profile", *profile, "Fitted constants from `ranksweep calibrate`, over the built-in ones");
  command.example("ranksweep-report analyzer -o analyzer.html");
  return [file, profile] {
    const Profile own = profile->empty() ? Profile{} : read_profile(*profile);
    write_page(*file, [&] { return analyzer_page(own, profile->substr(profile->rfind('/') + 1)); });
  };
}

const CommandRegistration kAnalyzerCommand(110, "analyzer", "Write the live estimate as one offline page",
                                           define_analyzer);

}  // namespace
}  // namespace ranksweep
