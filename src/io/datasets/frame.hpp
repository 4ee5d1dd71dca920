// A file's rows in memory, which a notebook may change before they are analysed.
#pragma once

#include "io/datasets/load.hpp"
#include "io/datasets/source.hpp"

namespace ranksweep::datasets {

// What a file says beside its rows.
struct FrameOrigin {
  std::string path;
  std::string plain_name;
  SourceKind kind = SourceKind::csv;
  bool has_header = true;
  RunFacts facts;
};

struct Frame {
  std::string name;
  FrameOrigin origin;
  std::vector<tables::Field> fields;
  std::vector<std::vector<tables::Cell>> columns;  // of equal length
  std::shared_ptr<tables::Words> words = std::make_shared<tables::Words>();
};

// With every column. Throws as `open_source` does.
Frame read_frame(const std::string& path, Notes& notes);

// Makes `column` the frame's only time, in ms unless its name has a unit. A batch or a length that is given replaces
// the frame's own.
void prepare_throughput(Frame& frame, const std::string& column, std::optional<double> batch,
                        std::optional<double> seq_len, Notes& notes);
// Tokens a second of each row of a prepared frame; NaN where its time gives none.
std::vector<double> throughput_of_rows(const Frame& frame);

// One for each, with its timing.
std::vector<Dataset> datasets_of(const std::vector<Frame>& frames, const std::string& column, Notes& notes);

}  // namespace ranksweep::datasets
