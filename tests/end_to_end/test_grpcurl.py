"""A generic gRPC tool, which knows the API only by reflection."""

import json
import shutil
import subprocess

import pytest
from service import DISK

pytestmark = pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")


def call(dtn, method, request):
    command = ["grpcurl", "-plaintext", "-d", json.dumps(request), dtn.address, method]
    return json.loads(subprocess.check_output(command))


def test_health(dtn):
    for service in ("", "dtn.v1.DtnService"):
        assert call(dtn, "grpc.health.v1.Health/Check", {"service": service}) == {
            "status": "SERVING"
        }


def test_small_inputs_can_be_typed(dtn):
    request = {
        "operator_name": dtn.ask("train", DISK)["name"],
        "data": {"expressions": ["x"]},
        "points": {"numbers": [0, 0, 0.5, 0, 0, 0.5]},
    }
    values = call(dtn, "dtn.v1.DtnService/EvaluateInterior", request)["solution"]["values"]
    assert (values["rows"], values["cols"]) == (1, 3)
