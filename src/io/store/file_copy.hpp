#pragma once

#include <functional>

#include "io/store/reader.hpp"

namespace ranksweep::store {

// Writes all that a file and its shards hold into one file at `path`. `now_and_then` lets the caller stop the work.
void copy_tables(const ResultFile& file, const std::string& path, const std::function<void()>& now_and_then);

}  // namespace ranksweep::store
