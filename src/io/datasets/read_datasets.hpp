#pragma once

#include "io/datasets/input_files.hpp"
#include "io/datasets/source.hpp"

namespace ranksweep::datasets {

SourceOptions source_options(const InputOptions& options);

// One dataset for each group of the source's rows, named by its group alone. Times are converted to `time_unit` unless
// that is empty. Throws NothingToRead when no value is left.
std::vector<Dataset> read_datasets(Source& source, const InputFile& file, const InputOptions& options,
                                   const std::string& time_unit = {});

}  // namespace ranksweep::datasets
