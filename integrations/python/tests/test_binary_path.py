"""`binary_path` in each layout that an installer leaves."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dsh_mimic


def install(site: Path, recorded: str) -> None:
    """Put the package in `site`, with a record that places the command at `recorded`."""
    shutil.copytree(Path(dsh_mimic.__file__).parent, site / "dsh_mimic")
    metadata = site / "dsh_mimic-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: dsh-mimic\nVersion: 1.0\n")
    (metadata / "RECORD").write_text(f"dsh_mimic/__init__.py,,\n{recorded},,\n")


def create(command: Path) -> Path:
    command.parent.mkdir(parents=True, exist_ok=True)
    command.touch(mode=0o755)
    return command


def ask(site: Path, path: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-B", "-S", "-c", "import dsh_mimic; print(dsh_mimic.binary_path())"],
        cwd=site,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("site", "recorded", "command"),
    [
        pytest.param("lib/python3/site", "../../../bin/dsh-mimic", "bin/dsh-mimic", id="prefix"),
        pytest.param("Lib/site", "../../Scripts/dsh-mimic.exe", "Scripts/dsh-mimic.exe", id="exe"),
        pytest.param("my/target", "../../bin/dsh-mimic", "my/target/bin/dsh-mimic", id="target"),
    ],
)
def test_finds_the_command(tmp_path: Path, site: str, recorded: str, command: str) -> None:
    install(tmp_path / site, recorded)
    expected = create(tmp_path / command)
    assert ask(tmp_path / site).stdout == f"{expected}\n"


def test_a_target_keeps_its_own_command_over_one_at_the_stale_record(tmp_path: Path) -> None:
    site = tmp_path / "my/target"
    install(site, "../../bin/dsh-mimic")
    create(tmp_path / "bin/dsh-mimic")
    expected = create(site / "bin/dsh-mimic")
    assert ask(site).stdout == f"{expected}\n"


def test_a_missing_command_is_an_error_though_another_is_on_path(tmp_path: Path) -> None:
    site = tmp_path / "lib/python3/site"
    install(site, "../../../bin/dsh-mimic")
    other = create(tmp_path / "elsewhere/dsh-mimic")
    assert "FileNotFoundError: no dsh-mimic command" in ask(site, str(other.parent)).stderr
