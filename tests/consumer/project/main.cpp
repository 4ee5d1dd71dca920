// Prints every column of a spec's last point. Further arguments are settings.
#include <iostream>
#include <ranksweep/ranksweep.hpp>

int main(int argc, char** argv) {
  if (argc < 2) return 1;
  try {
    const ranksweep::Study study = ranksweep::Study::load(argv[1], {argv + 2, argv + argc});
    const ranksweep::PointResult result = study.estimate(study.size() - 1);
    for (const std::string& column : result.columns()) std::cout << column << '=' << result.text(column) << '\n';
    std::cout << "steps_per_hour=" << 3600 / result.number("step_time_s") << '\n';
  } catch (const ranksweep::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
