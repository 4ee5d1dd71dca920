"""The Python package of the build under test, and small inputs for it."""
import os
import sys

import pytest
from harness import BUILD, ENVIRONMENT

os.environ["MPLBACKEND"] = "Agg"
sys.path.insert(0, str(BUILD / "python"))
if not (BUILD / "python" / "ranksweep").is_dir():
    pytest.skip("the Python package was not built", allow_module_level=True)
rs = __import__("ranksweep")

WITH_PACKAGE = {**ENVIRONMENT, "MPLBACKEND": "Agg", "PYTHONPATH": str(BUILD / "python")}
JOB = {"model": "llama-3-8b", "cluster": "8 x h100-sxm", "training": {"seq_len": 4096, "global_batch": 64}}
POINT = {**JOB, "layout": {"tp": 2, "pp": 2, "zero": 1}}
SWEEP = {**JOB, "model": ["llama-3-8b", "llama-3.2-1b"],
         "layout": {"tp": [1, 2, 4, 8], "pp": [1, 2], "recompute": ["none", "full"], "zero": [0, 1]}}
RUNS = ("id,model,device,gpus,seq_len,global_batch,tp,step_time_s,software_date\n"
        "a,llama-3-8b,h100-sxm,8,4096,16,4,1.3,newest\n"
        "b,llama-3-8b,h100-sxm,8,4096,32,4,2.5,newest\n"
        "c,llama-3-8b,h100-sxm,8,4096,64,4,4.9,newest\n")
