"""Specs as users give them, the catalogue, and the JSON Schema."""
import csv
import json
import re

import h5py
import jsonschema
import pytest
import yaml
from harness import RANKSWEEP, ROOT, SHARED, call, needs_shared, ranksweep, ranksweep_json

SPEC = "model: llama-3-8b\ncluster: 16 x h100-sxm\ntraining: {seq_len: 4096, global_batch: 64}\nlayout: {tp: 2}\n"
CONFIG = {"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096, "intermediate_size": 14336,
          "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256}


def step_time(spec, **options):
    return ranksweep_json("estimate", spec, **options)["step_time_s"]


@pytest.fixture(scope="module")
def schema():
    loaded = json.loads(ranksweep("schema").stdout)
    jsonschema.Draft7Validator.check_schema(loaded)
    return loaded


def test_other_spellings_and_encodings_give_the_same_result(tmp_path):
    (tmp_path / "clean.yaml").write_text(SPEC)
    typed = ("Model: Llama3_8B\r\ncluster: {pools: 16xH100-SXM, network: 400Gbps}\r\n"
             "training: {seq-len: 4_096, global_batch: '6.4e1', dtype: BF16}\r\nlayout: {TP: 2.0, tp_overlap: no}\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "typed.yaml").write_bytes(typed.encode(encoding))
        assert step_time(tmp_path / "typed.yaml") == step_time(tmp_path / "clean.yaml")


def test_a_config_is_found_beside_the_spec_and_is_stored_in_the_file(tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "clean.yaml").write_text(SPEC)
    (tmp_path / "job" / "config.json").write_text(json.dumps(CONFIG, indent="\t"))
    (tmp_path / "job" / "spec.yaml").write_text(SPEC.replace("llama-3-8b", "./config.json"))
    ranksweep("run", "job/spec.yaml", "-o", "out.h5", cwd=tmp_path)
    (tmp_path / "job" / "config.json").unlink()
    with h5py.File(tmp_path / "out.h5") as file:
        (tmp_path / "stored.yaml").write_text(file["inputs/spec"].asstr()[0])
    assert step_time(tmp_path / "stored.yaml") == step_time(tmp_path / "clean.yaml")


def test_bad_input_exits_with_the_file_the_line_the_value_and_the_nearest_choice(tmp_path):
    (tmp_path / "bad.yaml").write_text(SPEC.replace("h100-sxm", "h100-smx"))
    error = ranksweep("run", "bad.yaml", "-o", "out.h5", status=2, cwd=tmp_path).stderr
    assert "bad.yaml:2: device: unknown device 'h100-smx'; did you mean 'h100-sxm'?" in error
    assert [path.name for path in tmp_path.iterdir()] == ["bad.yaml"]


def test_models_have_their_published_sizes():
    billions = {model["name"]: model["parameters"] / 1e9 for model in ranksweep_json("models")}
    for name, size in billions.items():
        named = re.search(r"-([\d.]+)([mbt])(-a\d+b)?$", name)
        if named and name != "llama-3.2-1b":  # That one has 1.24B.
            assert size == pytest.approx(float(named[1]) * {"m": 1e-3, "b": 1, "t": 1e3}[named[2]], rel=0.09), name
    assert [round(billions[name]) for name in ("mixtral-8x22b", "deepseek-v2", "deepseek-v3")] == [141, 236, 671]


@needs_shared
def test_devices_match_the_reference_table():
    devices = {device["title"]: device for device in ranksweep_json("devices")}
    columns = {"cores": "cores", "memory_gib": "memory_gib", "memory_gb_per_s": "memory_gb_per_s", "tdp_w": "power_w",
               "fp32_tflops": "fp32_tflops", "fp16_dense_tflops": "fp16_tflops", "bf16_dense_tflops": "bf16_tflops",
               "fp8_dense_tflops": "fp8_tflops", "int8_dense_tops": "int8_tflops",
               "scale_up_gb_per_s_per_direction": "link_gb_per_s"}
    assumed = {("B200 SXM 180GB", "fp32_tflops"), ("MI300A", "link_gb_per_s"), ("MI100", "link_gb_per_s")}
    with open(SHARED / "reference" / "devices.csv") as table:
        for row in csv.DictReader(table):
            for theirs, ours in columns.items():
                if (row["name"], ours) not in assumed:
                    expected = pytest.approx(float(row[theirs])) if row[theirs] else None
                    assert devices[row["name"]][ours] == expected, (row["name"], ours)


def keys_in(schema, part):
    """The keys of the map that a part of the schema allows."""
    if "$ref" in part:
        return keys_in(schema, schema["definitions"][part["$ref"].split("/")[-1]])
    return part.get("properties") or next(filter(None, (keys_in(schema, one) for one in part.get("anyOf", []))), {})


SECTIONS = ["model", "cluster", "cluster.pools", "cluster.device", "training", "layout", "keep", "trace",
            "trace.stragglers", "trace.slow_links", "profile"]


def keys_at(schema, path):
    keys = schema["properties"]
    for name in filter(None, path.split(".")):
        keys = keys_in(schema, keys[name])
    return keys


@pytest.mark.parametrize("path", [""] + SECTIONS)
def test_the_schema_has_the_keys_that_the_parser_takes(schema, tmp_path, path):
    (tmp_path / "spec.yaml").write_text(SPEC)
    setting = f"{path}.{'z' * 3}{'q' * 7}=1".lstrip(".")
    error = ranksweep("run", tmp_path / "spec.yaml", "--dry-run", "--set", setting, status=2).stderr
    assert set(error.split("the choices are ")[1].strip().split(", ")) == set(keys_at(schema, path))


@pytest.mark.parametrize("section, good, bad", [
    ("layout", "{tp: [1, {from: 2, to: 4}], pp: auto, split: {layers: [32]}}", "{tp: 0}"),
    ("layout", "auto", "{recompute: some}"),
    ("cluster", "{device: {base: h200, memory: 64 GiB}, gpus: 8, network: 1 Gb/s}", "{device: h200, network: 400}"),
    ("training", "{seq_len: 1e3, global_batch: 64, tokens: 2T, restart_time: 0}", "{grad_dtype: fp8}"),
    ("trace", "{jitter: 2%, ranks: '0-3', stragglers: [{rank: 1, slowdown: 2}]}", "{stragglers: [{rank: 1}]}"),
    ("keep", "{best: 3}", "3")])
def test_the_schema_and_the_parser_agree_on_values(schema, tmp_path, section, good, bad):
    for value, status in ((good, 0), (bad, 2)):
        spec = {**yaml.safe_load(SPEC), section: yaml.safe_load(value)}
        (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
        call(RANKSWEEP, "run", tmp_path / "spec.yaml", "--dry-run", status=status)
        assert jsonschema.Draft7Validator(schema).is_valid(spec) == (status == 0), value


def test_the_examples_and_a_stored_spec_obey_the_schema(schema, tmp_path):
    ranksweep("run", ROOT / "sweeps" / "nvidia-vs-amd.yaml", "-o", tmp_path / "out.h5", "--threads", 1)
    with h5py.File(tmp_path / "out.h5") as file:
        stored = file["inputs/spec"].asstr()[0]
    for text in [stored] + [path.read_text() for path in (ROOT / "sweeps").glob("*.yaml")]:
        jsonschema.validate(yaml.safe_load(text), schema)


def test_the_manual_names_every_key(schema):
    manual = (ROOT / "docs" / "spec.md").read_text()
    assert [key for path in [""] + SECTIONS for key in keys_at(schema, path) if f"`{key}`" not in manual] == []


def test_validate_sends_nccl_tests_output_to_calibrate(tmp_path):
    path = tmp_path / "all_reduce.txt"
    path.write_text("# nThread 1 nGpus 1\n#  size  count  type  redop  root  time  algbw  busbw\n"
                    "   1024    256  float   sum    -1  35.01   0.03   0.05\n")
    assert ranksweep("validate", path, status=2).stderr == (
        f"ranksweep: {path}: this is nccl-tests output, not a table of runs; give it to 'ranksweep calibrate'\n")


def test_an_own_device_needs_a_network_only_beyond_one_link_domain():
    def estimate(pool, status=0):
        device = "{memory: 192 GiB, memory_bandwidth: 3 TB/s, compute: 800 TFLOP/s, link: 300 GB/s}"
        return ranksweep("estimate", "--model", "llama-3-8b", "--seq-len", 1024, "--global-batch", 16,
                         "--cluster", f"{{device: {device}, {pool}}}", status=status)

    estimate("gpus: 8")
    assert "has no usual network" in estimate("gpus: 16", status=2).stderr
    estimate("gpus: 16, network: 400 Gb/s")
