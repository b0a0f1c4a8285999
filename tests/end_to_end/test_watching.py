"""Metrics and logs."""

import json

import pytest
from service import DISK, Service, scrape


def test_metrics_count_calls_jobs_and_the_cache(tmp_path):
    token = tmp_path / "token"
    with Service(tmp_path, "--metrics", "127.0.0.1:0", "--metrics-token-file", token) as dtn:
        address = dtn.process.stdout.readline().split()[-1]
        assert scrape(address, "wrong") == (401, {})
        for _ in range(2):
            dtn.run("spectrum", DISK, "--count", 2)
        _, metrics = scrape(address, token.read_text().strip())
    assert metrics['dtn_calls_total{code="OK",method="GetSpectrum"}'] == 2
    assert metrics['dtn_calls_total{code="FAILED_PRECONDITION",method="GetSpectrum"}'] == 1
    assert metrics['dtn_call_seconds_count{method="GetSpectrum"}'] == 3
    assert metrics['dtn_job_seconds_count{outcome="succeeded"}'] == 1
    assert 1e5 < metrics["dtn_cache_bytes"] <= metrics["dtn_cache_budget_bytes"]
    assert min(metrics["dtn_cache_hits_total"], metrics["dtn_cache_misses_total"]) > 0


def test_metrics_show_the_queue(tmp_path):
    with Service(tmp_path, "--metrics", "127.0.0.1:0", "--workers", 0) as dtn:
        dtn.run("train", DISK, "--no-wait")
        _, metrics = scrape(dtn.process.stdout.readline().split()[-1])
    assert (metrics["dtn_jobs_queued"], metrics["dtn_jobs_running"]) == (1, 0)


@pytest.mark.parametrize("flags", [(), ("--json-logs",)])
def test_an_entry_in_the_log_is_one_line(tmp_path, flags):
    folder = tmp_path / 'a "b"\nforged\x1b[2J'
    folder.mkdir()
    with Service(folder, *flags) as dtn:
        dtn.run("train", DISK)
        assert dtn.stop() == 0
        lines = dtn.log().splitlines()
    assert all(line.isprintable() and not line.startswith("forged") for line in lines)
    if flags:
        assert any(str(folder) in json.loads(line)["message"] for line in lines)
        assert all(list(json.loads(line)) == ["time", "level", "message"] for line in lines)
