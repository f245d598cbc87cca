import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from typer.testing import CliRunner

from watchnext_cli.main import app

ROOT = Path(__file__).parents[2]
SOURCES = ("shared", "services")


def test_a_wheel_holds_every_script_and_page(tmp_path):
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in (*SOURCES, "requirements"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=leftovers)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    sources = {
        path.relative_to(tmp_path / folder).as_posix()
        for folder in SOURCES
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }

    subprocess.run([sys.executable, "-m", "uv", "build", "--wheel", "--quiet", tmp_path], check=True)

    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == sources


def test_without_torch_evaluate_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = CliRunner().invoke(app, ["evaluate", "events.csv"])
    assert result.exit_code == 1 and "requirements/training.txt" in result.stderr
