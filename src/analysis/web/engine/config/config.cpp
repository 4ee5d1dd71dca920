#include "analysis/web/engine/config/config.hpp"

#include "core/base/json_writer.hpp"
#include "core/layers/kinds.hpp"
#include "io/spec/import/hugging_face.hpp"
#include "io/text/host.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

struct WarningList final : text::Host {
  void print(std::string_view /*text*/) override {}
  void warn(std::string_view message) override { warnings.emplace_back(message); }
  void show_progress(std::string_view /*line*/) override {}
  bool wants_stop() const override { return false; }

  std::vector<std::string> warnings;
};

spec::Node next_node(const std::vector<std::string>& lines, std::size_t& line, const spec::Origin& origin) {
  constexpr std::array<std::string_view, 4> kKinds{"null", "scalar", "list", "map"};
  const std::vector<std::string> fields = text::split(lines.at(line++), '\t');
  spec::Node node{.kind = static_cast<spec::Node::Kind>(std::ranges::find(kKinds, fields.at(0)) - kKinds.begin()),
                  .key = fields.at(2),
                  .text = fields.at(3),
                  .origin = origin};
  for (int left = std::stoi(fields[1]); left > 0; --left) node.items.push_back(next_node(lines, line, origin));
  return node;
}

}  // namespace

std::string answer_config(std::string_view request) {
  WarningList host;
  const text::HostScope scope(host, text::HostScope::Reach::this_thread);
  const std::vector<std::string> lines = text::split(request, '\n');
  std::size_t line = 1;
  const model::Model model = spec::model_of_config(next_node(lines, line, spec::origin_of_flag(lines[0])));
  const model::Model traits = model::model_of_family(model.family);
  JsonWriter json;
  json.open_object().member("family", name_of(model.family)).key("keys").open_object();
  for (const Field<model::Model>& key : layers::model_keys()) {
    const bool has_effect = key.needs.empty() || find_key(layers::model_keys(), key.needs)->get(model).number != 0;
    if (has_effect && key.get(model) != key.get(traits)) json.key(key.name).value(cell_text(key, key.get(model)));
  }
  json.close().key("warnings").open_array();
  for (const std::string& warning : host.warnings) json.value(warning);
  return std::string(json.close().close().text());
}

}  // namespace ranksweep::web
