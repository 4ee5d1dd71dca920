// One HTML file that holds its own styles, scripts and data, and may not reach the network.
#pragma once

#include <string>
#include <vector>

#include "analysis/web/assets.hpp"
#include "io/format/value.hpp"

namespace ranksweep::web {

struct Page {
  std::string title;
  std::vector<std::string_view> styles;  // names of assets
  std::string_view script;               // the name of the module that draws the page
  std::string_view library;              // the text of a plain script that runs before it
  format::Value::Object data;
};

// It takes from `assets` the styles, the script, and whatever the script imports.
std::string html_of(Page page, const Assets& assets);

std::string base64_of(std::string_view bytes);

}  // namespace ranksweep::web
