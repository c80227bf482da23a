"""Builds the wheel: the package, with the ballast binary inside it.

This is a PEP 517 backend, and `python backend.py FOLDER` runs it directly. It reads:

    GOOS, GOARCH     the platform to build for; by default, this one
    BALLAST_VERSION  the release; by default, the nearest git tag
    BALLAST_BINARY   a binary for that platform, to pack in place of compiling one
"""

import base64
import hashlib
import os
import re
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "src"

METADATA = """\
Metadata-Version: 2.4
Name: ballast-bandits
Version: {version}
Summary: Contextual bandits for heavy-tailed rewards
License-Expression: MIT
License-File: LICENSE
Classifier: Typing :: Typed
Requires-Python: >=3.10
Provides-Extra: pandas
Requires-Dist: pandas>=2; extra == "pandas"
Requires-Dist: pyarrow; extra == "pandas"
Provides-Extra: polars
Requires-Dist: polars>=1; extra == "polars"
Provides-Extra: arrow
Requires-Dist: pyarrow>=16; extra == "arrow"
Provides-Extra: spark
Requires-Dist: pyspark>=3.5; extra == "spark"
Requires-Dist: pandas>=2; extra == "spark"
Requires-Dist: pyarrow>=16; extra == "spark"
Description-Content-Type: text/markdown

{description}"""

# The binary is static, so one serves both C libraries of Linux. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": ["manylinux2014_x86_64", "manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    "linux/arm64": ["manylinux2014_aarch64", "manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    "darwin/amd64": ["macosx_12_0_x86_64"],
    "darwin/arm64": ["macosx_12_0_arm64"],
    "windows/amd64": ["win_amd64"],
    "windows/arm64": ["win_arm64"],
}


class UnsupportedOperation(Exception):
    """PEP 517's name for the refusal to build a source distribution."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("the wheel needs the whole repository, so there is no source distribution: give --wheel")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    files = {f"ballast/{path.name}": path.read_bytes() for path in sorted((SOURCE / "ballast").glob("*.py"))}
    return pack(wheel_directory, files | {"ballast/py.typed": b"", program(): binary()})


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    """The package stays in the clone, and gets its binary there. Install it again after changing the Go code."""
    content, path = binary(), SOURCE / program()
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # it may be running
    path.write_bytes(content)
    path.chmod(0o755)
    return pack(wheel_directory, {"ballast_bandits.pth": f"{SOURCE}\n".encode()})


def program() -> str:
    return "ballast/bin/ballast" + (".exe" if target().startswith("windows") else "")


def pack(wheel_directory: str, content: dict[str, bytes]) -> str:
    platform = target()
    version = python_version(os.environ.get("BALLAST_VERSION") or nearest_tag())
    info = f"ballast_bandits-{version}.dist-info"
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in PLATFORMS[platform])
    files = content | {
        f"{info}/METADATA": METADATA.format(
            version=version, description=(HERE.parent / "docs/reference/python.md").read_text("utf-8")
        ).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: ballast\nRoot-Is-Purelib: false\n{tags}".encode(),
        f"{info}/entry_points.txt": b"[console_scripts]\nballast = ballast.__main__:main\n",
        f"{info}/licenses/LICENSE": (HERE.parent / "LICENSE").read_bytes(),
    }
    record = "".join(f"{name},sha256={digest(data)},{len(data)}\n" for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = Path(wheel_directory, f"ballast_bandits-{version}-py3-none-{'.'.join(PLATFORMS[platform])}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that a build can be repeated
            entry.create_system = 3  # Unix, whose modes these are
            entry.external_attr = (stat.S_IFREG | (0o755 if name.startswith("ballast/bin/") else 0o644)) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def target() -> str:
    system, processor = os.environ.get("GOOS"), os.environ.get("GOARCH")
    platform = f"{system}/{processor}" if system and processor else "/".join(go("env", "GOOS", "GOARCH").split())
    if platform not in PLATFORMS:
        raise SystemExit(f"there is no wheel for {platform}, only for {', '.join(PLATFORMS)}")
    return platform


def binary() -> bytes:
    if given := os.environ.get("BALLAST_BINARY"):
        return Path(given).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ballast")
        go("build", "-ldflags=-s -w", "-o", str(path), "./cmd/ballast")
        return path.read_bytes()


def go(*arguments: str) -> str:
    if not shutil.which("go"):
        raise SystemExit("building Ballast from source needs Go on the path: install Go, or a released wheel")
    environment = os.environ | {"CGO_ENABLED": "0"}
    return subprocess.run(["go", *arguments], cwd=HERE.parent, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def nearest_tag() -> str:
    if not shutil.which("git"):
        return "0.0.0"
    described = subprocess.run(["git", "describe", "--tags", "--match=v[0-9]*"], cwd=HERE, capture_output=True, text=True)
    return described.stdout.strip() or "0.0.0"


def python_version(release: str) -> str:
    """Spells a semantic version as PEP 440 does: v1.2.0-rc.1 is 1.2.0rc1, and any other suffix is a local label."""
    match = re.fullmatch(r"v?(\d+(?:\.\d+)*)(?:-?(a|b|rc)(?:lpha|eta)?\.?(\d+))?([-+~].*)?", release)
    if not match:
        raise SystemExit(f"the version {release!r} is not like 1.2.3 or v1.2.3-rc1")
    number, stage, count, rest = match.groups("")
    label = ".".join(re.findall("[a-z0-9]+", rest.lower()))
    return number + stage + count + (f"+{label}" if label else "")


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


if __name__ == "__main__":
    print(build_wheel(sys.argv[1]))
