#include "io/spec/import/hugging_face.hpp"

#include <fmt/core.h>

#include "core/layers/parameters.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/model_section.hpp"
#include "io/spec/spec_helpers.hpp"
#include "io/tables/text_table.hpp"

namespace ranksweep::spec {
namespace {

using model::Mixer;

model::Model model_of_json(const std::string& json) {
  return model_of_config(parse_yaml(json, origin_of_file("config.json")));
}

model::Model small(const std::string& type, const std::string& more = "") {
  return model_of_json(fmt::format(R"({{"model_type": "{}", "num_hidden_layers": 4, "hidden_size": 256,
      "intermediate_size": 512, "num_attention_heads": 32, "vocab_size": 1024{}}})",
                                   type, more));
}

TEST(HuggingFace, CountsAsByHand) {
  const model::Model model = model_of_json(
      "{\n\t\"model_type\":\"qwen2\",\"num_hidden_layers\":2,\"hidden_size\":8,\"intermediate_size\":20,"
      "\"num_attention_heads\":4,\"num_key_value_heads\":2,\"vocab_size\":100,\"head_dim\":null\n}");
  // A layer: QKV 8 * 16 + 16, projection 8 * 8, MLP 3 * 8 * 20 and two norms. Then two tables and a norm.
  EXPECT_EQ(layers::count_parameters(model, 16), 2 * (144 + 64 + 480 + 16) + 2 * 800 + 8);
}

TEST(HuggingFace, RefusesWhatItDoesNotUnderstand) {
  EXPECT_SAYS(input_error_of([] { model_of_json(R"({"model_type": "mamba", "hidden_size": 8})"); }),
              "the architecture 'mamba' is not understood");
  EXPECT_SAYS(input_error_of([] { model_of_json(R"({"model_type": "llama"})"); }), "needs 'num_hidden_layers'");
  EXPECT_SAYS(input_error_of([] {
                model_of_json(R"({"model_type": "opt", "num_hidden_layers": 24, "hidden_size": 1024, "vocab_size": 9,
                                  "num_attention_heads": 16, "ffn_dim": 4096, "word_embed_proj_dim": 512})");
              }),
              "config.json:2: word_embed_proj_dim: opt with this");
}

TEST(HuggingFace, AnAbsentKeyHasItsTypesDefaultAndANullOneHasNone) {
  EXPECT_EQ(small("llama").kv_heads, 32);
  EXPECT_EQ(small("mistral").kv_heads, 8);
  EXPECT_EQ(small("mistral").sliding_window, 4096);
  EXPECT_EQ(small("mistral", R"(, "sliding_window": null)").sliding_window, 0);
  EXPECT_EQ(small("qwen3").head_dim, 128);
  EXPECT_TRUE(small("gemma").tied_embeddings);
}

TEST(HuggingFace, LayersThatDifferBecomeAPeriod) {
  const std::string types = R"(, "layer_types": ["full_attention", "sliding_attention", "full_attention", )";
  EXPECT_EQ(small("mistral", types + R"("sliding_attention"])").layer_types,
            (std::vector{Mixer::full_attention, Mixer::sliding_attention}));
  EXPECT_SAYS(input_error_of([&] { small("mistral", types + R"("linear_attention"])"); }),
              "mistral with this 'layer_types'");
  EXPECT_SAYS(input_error_of([&] { small("mistral", types + "]"); }), "each of the 4 layers");
  EXPECT_EQ(small("qwen3_moe", R"(, "decoder_sparse_step": 2)").ffn_types,
            (std::vector{model::FeedForward::mlp, model::FeedForward::experts}));
  EXPECT_EQ(small("qwen3_moe", R"(, "mlp_only_layers": [0, 1])").dense_layers, 2);
  EXPECT_FALSE(small("qwen3_moe", R"(, "mlp_only_layers": [0, 1, 2, 3])").has_experts());
}

TEST(HuggingFace, AMultimodalConfigGivesItsLanguageModelAndSaysSo) {
  for (const auto& [outer, inner] :
       {std::pair("kimi_k25", "kimi_k2"), std::pair("qwen3_vl_moe", "qwen3_vl_moe_text"),
        std::pair("qwen3_5_moe", "qwen3_5_moe_text"), std::pair("mistral3", "ministral3"), std::pair("gemma3", "")}) {
    const std::string type = *inner == '\0' ? "" : fmt::format(R"("model_type": "{}", )", inner);
    const std::string json = fmt::format(
        R"({{"model_type": "{}", "tie_word_embeddings": true, "text_config": {{{}"num_hidden_layers": 8}}}})", outer,
        type);
    model::Model model;
    EXPECT_SAYS(warnings_of([&] { model = model_of_json(json); }), "the vision and audio parts are left out");
    EXPECT_EQ(model.layers, 8);
    EXPECT_TRUE(model.tied_embeddings);
  }
}

TEST(HuggingFace, ReadsAnEmojiAsPythonEscapesIt) {
  const ScratchFolder folder;
  const std::string path =
      folder.write("config.json", R"({"model_type": "llama", "num_hidden_layers": 3, "note": "\ud83e\udd17"})");
  EXPECT_EQ(read_hugging_face(scalar_node(path, origin_of_flag("test"))).layers, 3);
}

// Returns how many of the folder's configs the catalogue has, each with the same keys.
int check_published_configs(const std::string& folder, const std::vector<std::string>& refused) {
  const tables::TextTable table = tables::read_text_table(folder + "parameters.csv");
  int in_catalogue = 0;
  for (const tables::TextTableRow& row : table.rows) {
    SCOPED_TRACE(row.cells[0]);
    const Node path = scalar_node(folder + row.cells[0], origin_of_flag("test"));
    if (std::ranges::count(refused, row.cells[1]) > 0) {
      EXPECT_SAYS(input_error_of([&] { read_hugging_face(path); }), "'" + row.cells[1] + "' cannot be described: its");
      continue;
    }
    model::Model model = read_hugging_face(path);
    EXPECT_EQ(layers::count_parameters(model, 512), std::stoll(row.cells[2]));
    if (!refused.empty()) {
      EXPECT_EQ(layers::count_active_parameters(model, 512), std::stoll(row.cells[3]));
    }
    if (const CatalogueModel* listed = find_model(model.name)) {
      model.name = listed->model.name;
      EXPECT_EQ(model_text(model), model_text(listed->model));
      ++in_catalogue;
    }
  }
  return in_catalogue;
}

TEST(HuggingFace, PublishedConfigsGiveTheirExactCountsAndTheCataloguesShapes) {
  const std::string samples = "../shared/samples/";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "the configs in ../shared are absent";
  EXPECT_GE(check_published_configs(samples + "hf-configs/", {}), 9);
  EXPECT_GE(check_published_configs(samples + "hf-configs-2026/", {"deepseek_v4", "jamba"}), 12);
}

}  // namespace
}  // namespace ranksweep::spec
