"""How the whole system is doing, for `/v1/status` and the metrics."""

import asyncio
from typing import Any, get_args

from prometheus_client import Gauge

from watchnext.errors import Unavailable, WatchnextError
from watchnext.fields import as_rfc3339, now_ms
from watchnext.funnel.funnel import Funnel
from watchnext.live.history import VIEWERS
from watchnext.log.opening import LogConnection
from watchnext.processing.processor import read_offsets
from watchnext.replies import SILENCE
from watchnext.settings import Settings
from watchnext.store import keys
from watchnext.store.control import Control, Duty, Report
from watchnext_api.engine import Engine

STALL_SECONDS = 15
STUCK_MS = 30_000
FIRST_WORD_SECONDS = 75  # a first start compiles the kernels
MEMORY_WARNING = 0.8
WATCH_SECONDS = 2
PARTS = ("system", "processing", "archiving", "training", "model", "memory")

PROBLEM = Gauge("watchnext_problem", "1 while /v1/status names a problem with this part", ["part"])
DELAY = Gauge("watchnext_latest_delay_seconds", "From an event to refreshed neighbours, as last reported")
GAUGES = {
    "lag": Gauge("watchnext_lag", "Records to apply, plus batches to refresh"),
    "views": Gauge("watchnext_views", "Distinct (viewer, video) views"),
    "dead_letters": Gauge("watchnext_dead_letters", "Records that could not be read"),
    "redis_bytes": Gauge("watchnext_redis_bytes", "Memory that Redis uses"),
    "model_age_seconds": Gauge("watchnext_model_age_seconds", "Time since the served model was trained"),
}


def _site(funnel: Funnel) -> dict[str, Any]:
    funnel.catch_up()
    mirror = funnel.mirror
    clock = as_rfc3339(mirror.clock_ms) if mirror.clock_ms else None
    return {"views": int(mirror.site_tallies[VIEWERS]), "videos": len(mirror.video_ids), "clock": clock}


class Status:
    def __init__(self, settings: Settings, connection: LogConnection, engine: Engine) -> None:
        self._settings, self._connection, self._engine = settings, connection, engine
        self._control = Control(engine.store)
        self._missing_since_ms: dict[Duty, int] = {}
        # By partition: the offset where it lags, and since when.
        self._waiting: dict[int, tuple[int, int]] = {}

    async def read(self) -> dict[str, Any]:
        log, engine, store = self._connection.log, self._engine, self._engine.store
        # In this order, so that lag 0 means that what was accepted before is applied and refreshed.
        ends = await log.ends()
        store.connect()
        applied = read_offsets(store, ends)
        if store.get([keys.LOG_IDENTITY]) != [log.identity.encode()]:  # another log's offsets say nothing
            applied = dict.fromkeys(ends, 0)
        records = sum(max(end - applied[partition], 0) for partition, end in ends.items())
        journals = list(map(keys.journal, ends))
        journaled = [int(end or 0) for end in store.get(list(map(keys.end_of, journals)))]
        waiting = list(map(store.count_entries, journals))
        try:
            site = await engine.with_funnel(_site) | {"ready": True}
        except Unavailable as error:
            site = {"views": 0, "videos": 0, "clock": None, "ready": False, "waiting_for": str(error)}

        reports = {duty: self._control.report_of(duty) for duty in get_args(Duty)}
        memory = store.info("memory")
        used = int(memory["used_memory"])
        limit = int(memory["maxmemory"]) or int(memory.get("total_system_memory", 0))
        stall = self._stall(applied, ends)
        problems = {
            "processing": self._problem("processing", reports["processing"]) or stall,
            "archiving": self._problem("archiving", reports["archiving"]),
            "training": self._problem("training", reports["training"]),
            "model": engine.model_problem,
            "memory": used > MEMORY_WARNING * limit > 0 and f"Redis uses {used / limit:.0%} of its memory.",
        }
        model = engine.model
        return {
            "lag": max(records + sum(waiting), int(not site["ready"])),
            "records_to_apply": records,
            "batches_to_refresh": sum(waiting),
            "positions": {
                "accepted": list(ends.values()),
                "applied": list(applied.values()),
                "journaled": journaled,
                "refreshed": [end - left for end, left in zip(journaled, waiting, strict=True)],
            },
            **site,
            "model": model and model.version,
            "model_age_seconds": model and (now_ms() - model.trained_ms) // 1000,
            "healthy": not any(problems.values()),
            "problems": {part: cause for part, cause in problems.items() if cause},
            "log": "kafka" if self._settings.kafka else "embedded",
            "dead_letters": self._control.count("dead_letters"),
            "redis_bytes": used,
            "processing": reports["processing"] and reports["processing"].details,
            "training": {
                "requested": self._control.count("train_requests"),
                **(reports["training"].details if reports["training"] else {}),
            },
        }

    def _problem(self, duty: Duty, report: Report | None) -> str | None:
        if report:
            self._missing_since_ms.pop(duty, None)
        heard_ms = report.at_ms if report else self._missing_since_ms.setdefault(duty, now_ms())
        silent_seconds = (now_ms() - heard_ms) / 1000
        if silent_seconds > (STALL_SECONDS if report else FIRST_WORD_SECONDS):
            service = "processor" if duty == "processing" else "trainer"
            return f"{SILENCE} {duty} for {silent_seconds:.0f} s. Is the {service} running?"
        return report.problem if report else None

    def _stall(self, applied: dict[int, int], ends: dict[int, int]) -> str | None:
        """One worker's reports could hide another's stall, so each partition has to move."""
        lagging = {partition: offset for partition, offset in applied.items() if offset < ends[partition]}
        known = {at: since for at, since in self._waiting.items() if since[0] == lagging.get(at)}
        self._waiting = {at: known.get(at, (offset, now_ms())) for at, offset in lagging.items()}
        stuck = [at for at, (_, since_ms) in self._waiting.items() if now_ms() - since_ms > STUCK_MS]
        return f"Partitions {stuck} have records waiting and are not moving." if stuck else None

    async def watch(self) -> None:
        while True:
            try:
                status = await self.read()
                for name, gauge in GAUGES.items():
                    gauge.set(status[name] or 0)
                DELAY.set((status["processing"] or {}).get("event_to_neighbours_ms", 0) / 1000)
                problems = status["problems"]
            except WatchnextError:
                problems = {"system"}
            for part in PARTS:
                PROBLEM.labels(part).set(part in problems)
            await asyncio.sleep(WATCH_SECONDS)
