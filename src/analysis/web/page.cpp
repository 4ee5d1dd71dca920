#include "analysis/web/page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/text.hpp"
#include "io/text/version.hpp"

namespace ranksweep::web {
namespace {

std::string replaced_in(std::string_view text, char character, std::string_view replacement) {
  std::string result;
  result.reserve(text.size());
  for (const char each : text) {
    if (each == character) {
      result += replacement;
    } else {
      result += each;
    }
  }
  return result;
}

// Without a '<', no text can end its script element or open a comment in it.
std::string script_json(const format::Value& value) {
  return replaced_in(format::to_json(value, false), '<', "\\u003c");
}

// An import map to data: addresses lets real modules import each other inside one file.
void add_module(std::string_view name, const Assets& assets, format::Value::Object& imports) {
  if (std::ranges::any_of(imports, [&](const auto& known) { return known.first == name; })) return;
  const std::string_view source = assets.at(name);
  imports.emplace_back(
      name, "data:text/javascript;charset=utf-8;base64," + base64_of(fmt::format("{}//# sourceURL={}", source, name)));
  for (const auto& asset : assets) {
    const bool imported = source.find(fmt::format(" from \"{}\"", asset.first)) != std::string_view::npos;
    if (imported) add_module(asset.first, assets, imports);
  }
}

constexpr std::string_view kPageFrame = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src data: 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
<script type="importmap">{}</script>
</head>
<body>
<noscript>This page draws itself with JavaScript, which is turned off.</noscript>
<script type="application/json" id="data">{}</script>
<script>{}</script>
<script type="module">import "{}";</script>
</body>
</html>
)";

}  // namespace

std::string base64_of(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t index = 0; index < group.size(); ++index) {
      bits |= std::uint32_t{static_cast<unsigned char>(group[index])} << (16 - 8 * index);
    }
    for (std::size_t index = 0; index < 4; ++index) {
      text += index <= group.size() ? kDigits[(bits >> (18 - 6 * index)) & 63U] : '=';
    }
  }
  return text;
}

std::string html_of(Page page, const Assets& assets) {
  std::string styles;
  for (const std::string_view name : page.styles) styles += assets.at(name);
  format::Value::Object imports;
  add_module(page.script, assets, imports);
  page.data.emplace_back("title", page.title);
  page.data.emplace_back("version", fmt::format("{} ({})", text::program_version(), text::program_revision()));
  const std::string title = replaced_in(replaced_in(text::printable(page.title), '&', "&amp;"), '<', "&lt;");
  return fmt::format(kPageFrame, title, styles, script_json(format::Value::Object{{"imports", std::move(imports)}}),
                     script_json(std::move(page.data)), page.library, page.script);
}

}  // namespace ranksweep::web
