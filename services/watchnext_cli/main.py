"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from watchnext.errors import WatchnextError
from watchnext_cli import evaluating, importing, reporting

if TYPE_CHECKING:
    from watchnext.settings import Settings


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WatchnextError, OSError) as error:
            typer.echo(f"watchnext: {error}", err=True)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=Commands,
    help="A real-time video recommender: watch events in, autoplay playlists out.",
    epilog="Settings are WATCHNEXT_* variables. Start with `watchnext demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Port = Annotated[int, typer.Option(min=1, max=65535)]
HealthPort = Annotated[int | None, typer.Option(min=1, max=65535, help="Serve /healthz and /metrics here.")]
Host = Annotated[str | None, typer.Option(help="The address to listen on.  [default: 127.0.0.1]")]
Data = Annotated[Path | None, typer.Option(help="The data folder.  [default: ./watchnext-data]")]
Json = Annotated[bool, typer.Option("--json", help="Print the API's reply.")]


def _settings(**flags: object) -> "Settings":
    """Flags go into the environment, so that child processes have them too."""
    from watchnext.settings import load_settings

    os.environ.update({f"WATCHNEXT_{name.upper()}": str(value) for name, value in flags.items() if value})
    return load_settings()


@app.command()
def demo(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="[default: 8000, or a free one]")] = None,
    kafka: Annotated[bool, typer.Option("--kafka", help="Start a real Kafka and use that.")] = False,
) -> None:
    """Run everything on a simulated video site."""
    from watchnext_cli.demo import demo

    demo(_settings(), port, kafka)


@app.command(hidden=True)
def traffic() -> None:
    """Send a simulated site's traffic to the running system."""
    from watchnext_cli.demo import traffic

    traffic(_settings())


@app.command()
def serve(port: Port = 8000, host: Host = None, data: Data = None) -> None:
    """Run all four services behind one port."""
    from watchnext_cli.serve import serve

    serve(_settings(host=host, data=data), port)


def _run_alone(name: str, port: int | None, host: str | None) -> None:
    settings = _settings(host=host)
    missing = [f"WATCHNEXT_{one.upper()}" for one in ("kafka", "redis") if not getattr(settings, one)]
    if name in ("ingest", "api") and not (settings.api_key or settings.key_path.is_file()):
        missing.append("WATCHNEXT_API_KEY")
    if missing:
        raise WatchnextError(
            f"`{name}` needs {' and '.join(missing)}. For one machine, use `watchnext serve`."
        )
    from watchnext_cli.child import run_services
    from watchnext_cli.listener import listen

    run_services(settings, [name], listen(settings.host, port) if port else None)


@app.command()
def ingest(port: Port = 8001, host: Host = None) -> None:
    """Run the service that accepts events, videos and viewers."""
    _run_alone("ingest", port, host)


@app.command()
def processor(port: HealthPort = None, host: Host = None) -> None:
    """Run a Faust worker that applies the log to Redis."""
    _run_alone("processor", port, host)


@app.command()
def trainer(port: HealthPort = None, host: Host = None) -> None:
    """Run the service that archives the log and retrains the models."""
    _run_alone("trainer", port, host)


@app.command()
def api(port: Port = 8000, host: Host = None) -> None:
    """Run the service that answers with lists."""
    _run_alone("api", port, host)


app.add_typer(importing.app, name="import")
app.command()(evaluating.evaluate)
app.command()(reporting.report)


@app.command()
def playlist(
    user: Annotated[str | None, typer.Option(help="The viewer's id.")] = None,
    video: Annotated[str | None, typer.Option(help="The video that is playing.")] = None,
    count: Annotated[int, typer.Option(min=1, max=100)] = 10,
    method: Annotated[str | None, typer.Option(help="One method alone, such as jaccard.")] = None,
    as_json: Json = False,
) -> None:
    """Print a playlist with titles and reasons."""
    from watchnext_cli.connection import connect
    from watchnext_cli.show import print_json, print_list

    with connect() as client:
        reply = client.playlist(user, video, count=count, method=method)
    (print_json if as_json else print_list)(reply)


@app.command()
def train() -> None:
    """Train now, and wait until the result is served."""
    from watchnext_cli import connection, operating

    with connection.connect() as client:
        operating.train(client)


@app.command()
def status(as_json: Json = False) -> None:
    """Show health and lag. Exits with 1 if something has stalled."""
    from watchnext_cli import connection, operating, show

    with connection.connect() as client:
        reply = client.status()
    (show.print_json if as_json else operating.show_status)(reply)
    if not reply["healthy"]:
        raise typer.Exit(1)


models = typer.Typer(help="List the kept models with their scores, or roll back.")
app.add_typer(models, name="models")


@models.callback(invoke_without_command=True)
def list_models(context: typer.Context, as_json: Json = False) -> None:
    from watchnext_cli import connection, operating, show

    if not context.invoked_subcommand:
        with connection.connect() as client:
            reply = client.request("GET", "/v1/models")
        (show.print_json if as_json else operating.show_models)(reply)


@models.command()
def rollback(version: Annotated[str | None, typer.Argument(help="[default: the one before]")] = None) -> None:
    """Serve an earlier model."""
    from watchnext_cli import connection, operating

    with connection.connect() as client:
        operating.roll_back(client, version)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    offline: Annotated[bool, typer.Option("--offline", help="Read the archive; no system need run.")] = False,
) -> None:
    """Write all stored data as files that `import` reads back."""
    from watchnext_cli.exporting import export_archived, export_live

    (export_archived if offline else export_live)(folder)


@app.command()
def rebuild() -> None:
    """Make Redis's state again from the stored events."""
    from watchnext_cli import connection, operating

    with connection.connect() as client:
        operating.rebuild(client)
