// One writer for each format. docs/traces.md describes what they write. Each returns the records that it wrote.
#pragma once

#include "analysis/export/destination.hpp"
#include "analysis/export/selection.hpp"

namespace ranksweep::exports {

inline constexpr std::string_view kMessagesCsv = "messages_timeseries.csv";
inline constexpr std::string_view kComputeCsv = "compute_timeseries.csv";
inline constexpr std::string_view kChakraRank = "trace.#.et";
inline constexpr std::string_view kChakraGroups = "groups.json";
inline constexpr std::string_view kKinetoRank = "rank-#.json";

// `folder` is empty or ends in a slash.
std::int64_t write_csv_pair(const TraceChoice& choice, Destination& destination, const std::string& folder);
std::int64_t write_chakra(const TraceChoice& choice, Destination& destination, const std::string& folder);
std::int64_t write_kineto(const TraceChoice& choice, Destination& destination, const std::string& folder);

std::int64_t write_perfetto(const TraceChoice& choice, Destination& destination, const std::string& name);
std::int64_t write_goal(const TraceChoice& choice, Destination& destination, const std::string& name);
std::int64_t write_matrix(const TraceChoice& choice, Destination& destination, const std::string& name);

// The rows of /results that pass `where` and whose numbers are in `rows`.
std::int64_t write_results_csv(const store::ResultFile& file, const std::string& where, const NumberList& rows,
                               TextOut& out);

// "attention.forward", "tp.all_reduce".
std::string_view compute_name(const timeline::ComputeRows& compute, std::size_t row);
std::string_view message_name(const timeline::MessageRows& messages, std::size_t row);

}  // namespace ranksweep::exports
