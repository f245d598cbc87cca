"""Running services in this process. `serve` starts `python -m watchnext_cli.child web FD|processor|trainer`."""

import socket
import sys
from collections.abc import Sequence
from importlib import import_module

import uvloop

from watchnext.errors import WatchnextError
from watchnext.lifeline import exit_with_parent
from watchnext.log.opening import LogConnection
from watchnext.running import first_to_end, prepare_process, stop_signal
from watchnext.settings import Settings, load_settings

# Each is imported only where it runs, since an image for serving lacks what the trainer needs.
SERVICES = {"ingest": "Ingest", "api": "Api", "processor": "ProcessorService", "trainer": "TrainerService"}


def run_services(settings: Settings, names: Sequence[str], listener: socket.socket | None) -> None:
    async def run() -> None:
        connection = LogConnection(settings)
        kinds = (getattr(import_module(f"watchnext_{name}.service"), SERVICES[name]) for name in names)
        services = [kind(settings, connection) for kind in kinds]
        jobs = [job for service in services for job in service.jobs()]
        if listener:
            from watchnext.web.app import make_app
            from watchnext.web.serving import serve_http

            jobs.insert(0, serve_http(make_app(settings, services), listener))
        await first_to_end(*jobs, connection.keep_open(), stop_signal())

    prepare_process()
    uvloop.run(run())


if __name__ == "__main__":
    exit_with_parent()
    try:
        if sys.argv[1] == "web":
            run_services(load_settings(), ["ingest", "api"], socket.socket(fileno=int(sys.argv[2])))
        else:
            run_services(load_settings(), [sys.argv[1]], None)
    except WatchnextError as error:
        sys.exit(f"watchnext {sys.argv[1]}: {error}")
    except KeyboardInterrupt:
        sys.exit(0)
