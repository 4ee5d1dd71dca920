#include <memory>

#include "analysis/web/html_report.hpp"
#include "cli/command.hpp"
#include "io/datasets/input_files.hpp"
#include "ranksweep-report/options.hpp"
#include "ranksweep-report/page_file.hpp"

namespace ranksweep {
namespace {

cli::Action define_html(cli::Command& command) {
  auto options = std::make_shared<web::HtmlOptions>();
  auto file = std::make_shared<PageFile>();
  add_inputs(command, options->inputs);
  add_page_file_options(command, *file);
  command.option("--title", options->title, "The page's title; by default, the inputs' names");
  command.choice("--show", options->show, web::html_subjects(),
                 "What to show of measurements, besides their distributions");
  command.option("--bins", options->bins, "Bins of a histogram", 1);
  command.option("--alpha", options->alpha, "The p-value below which a difference is significant");
  command.option("--threshold", options->threshold, "How far from the mean slowdown counts as hogging or starved");
  command.option("--max-points", options->max_points, "The most points of a sweep that the page holds", 1);
  command.option("--ranks", options->ranks, "Ranks of a trace that keep every event, as in 0,17");
  add_input_options(command, options->input);
  options->input.warmup = web::kUsualWarmup;
  add_baseline_options(command, options->baselines);
  add_per_core_options(command, options->per_core);
  command.example("ranksweep-report html sweep.h5 -o report.html");
  command.example("ranksweep-report html shared/ --baseline solo/ -o sharing.html");
  return [options, file] {
    datasets::note_input_files(options->inputs);
    datasets::note_input_files(options->baselines.inputs);
    write_page(*file, [&] { return web::html_report(*options, cli::command_line()); });
  };
}

const cli::CommandRegistration kHtmlCommand(100, "html", "Draw sweeps, traces or measurements as one offline page",
                                            define_html);

}  // namespace
}  // namespace ranksweep
