import csv
import importlib.util
import zipfile
from pathlib import Path
from typing import Any

import pytest


@pytest.fixture
def backend() -> Any:
    spec = importlib.util.spec_from_file_location("backend", Path(__file__).parent.parent / "backend.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    ("system", "processor", "tag", "program"),
    [
        ("linux", "amd64", "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64", "ballast"),
        ("linux", "arm64", "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64", "ballast"),
        ("darwin", "amd64", "macosx_12_0_x86_64", "ballast"),
        ("darwin", "arm64", "macosx_12_0_arm64", "ballast"),
        ("windows", "amd64", "win_amd64", "ballast.exe"),
        ("windows", "arm64", "win_arm64", "ballast.exe"),
    ],
)
def test_each_platform(
    backend: Any, monkeypatch: pytest.MonkeyPatch, tmp_path: Path, system: str, processor: str, tag: str, program: str
) -> None:
    (tmp_path / "binary").write_bytes(b"program")
    for name, value in {"GOOS": system, "GOARCH": processor, "BALLAST_VERSION": "v1.2.3", "BALLAST_BINARY": tmp_path / "binary"}.items():
        monkeypatch.setenv(name, str(value))
    name = backend.build_wheel(str(tmp_path))
    assert name == f"ballast_bandits-1.2.3-py3-none-{tag}.whl"
    with zipfile.ZipFile(tmp_path / name) as wheel:
        assert wheel.read(f"ballast/bin/{program}") == b"program"
        assert wheel.getinfo(f"ballast/bin/{program}").external_attr >> 16 == 0o100755
        record = csv.reader(wheel.read("ballast_bandits-1.2.3.dist-info/RECORD").decode().splitlines())
        assert [row[0] for row in record] == wheel.namelist() and "ballast/py.typed" in wheel.namelist()


def test_versions(backend: Any) -> None:
    spelt = {"v1.2.3": "1.2.3", "1.2.3-rc.1": "1.2.3rc1", "1.0.0-beta2": "1.0.0b2", "0.0.1-SNAPSHOT-a1f": "0.0.1+snapshot.a1f"}
    assert {release: backend.python_version(release) for release in spelt} == spelt
    with pytest.raises(SystemExit, match="not like"):
        backend.python_version("latest")


def test_an_editable_install_points_at_the_source(backend: Any, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    (tmp_path / "src" / "ballast").mkdir(parents=True)
    (tmp_path / "binary").write_bytes(b"program")
    monkeypatch.setattr(backend, "SOURCE", tmp_path / "src")
    for name, value in {"GOOS": "linux", "GOARCH": "amd64", "BALLAST_BINARY": tmp_path / "binary"}.items():
        monkeypatch.setenv(name, str(value))
    with zipfile.ZipFile(tmp_path / backend.build_editable(str(tmp_path))) as wheel:
        source = Path(wheel.read("ballast_bandits.pth").decode().strip())
    assert (source / "ballast" / "bin" / "ballast").read_bytes() == b"program"
