"""The running totals behind the live charts. The console turns two readings into a rate."""

from typing import Any

from prometheus_client import REGISTRY
from prometheus_client.parser import text_string_to_metric_families

from watchnext.errors import Unavailable
from watchnext.fields import now_ms
from watchnext_api.console.ingest import IngestLink
from watchnext_api.lists import LATENCY


async def read_counters(ingest: IngestLink) -> dict[str, Any]:
    """`since` tells one process's totals from another's, after a restart or behind a load balancer."""
    try:
        events = _events(await ingest.metrics())
    except Unavailable as error:
        events = {"problem": str(error)}
    return {
        "at_ms": now_ms(),
        "events": events,
        "lists": _lists(),
        "api_bytes": REGISTRY.get_sample_value("process_resident_memory_bytes"),
    }


def _events(metrics: str) -> dict[str, Any]:
    lines = "\n".join(line for line in metrics.splitlines() if line.startswith("watchnext_accepted_"))
    values = {
        sample.name: sample.value
        for family in text_string_to_metric_families(lines)
        for sample in family.samples
        if sample.labels.get("kind") == "events"
    }
    if "watchnext_accepted_total" not in values:
        raise Unavailable("The metrics at WATCHNEXT_INGEST_URL are not those of ingest.")
    return {"count": values["watchnext_accepted_total"], "since": values.get("watchnext_accepted_created")}


def _lists() -> dict[str, float]:
    samples = [sample for family in LATENCY.collect() for sample in family.samples]
    return {
        name: sum(sample.value for sample in samples if sample.name.endswith(suffix))
        for name, suffix in (("count", "_count"), ("seconds", "_sum"), ("since", "_created"))
    }
