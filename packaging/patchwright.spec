"""The one-folder build of the Patchwright that is installed beside PyInstaller. See docs/install.md."""

import shutil
import sys
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

here = Path(SPECPATH)
logo = str(files("patchwright_assets") / "icon.svg")

# PyInstaller turns a PNG into the icon format of Windows or macOS.
icon = str(Path(workpath, "icon.png"))
reader = QImageReader(logo)
reader.setScaledSize(QSize(1024, 1024))
if not reader.read().save(icon):
    sys.exit(f"{logo}: {reader.errorString()}")

# These import modules by name or from compiled code, where the analysis cannot see it.
by_name = ["patchwright", "patchwright_assets", "rasterio", "pyogrio", "transformers.models.sam2"]
by_name += ["attr", "cuda.bindings", "cuda.pathfinder"]

analysis = Analysis(
    [str(here / "frozen.py")],
    hiddenimports=[
        module for package in by_name for module in collect_submodules(package, lambda name: ".tests" not in name)
    ],
    # torchvision loads its operators by path.
    binaries=collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd", "*.dll", "*.dylib"]),
    datas=[
        *copy_metadata("patchwright"),
        *collect_data_files("patchwright_assets"),
        *collect_data_files("kernels"),  # transformers imports it, and it reads a file of its own at once.
        *collect_data_files("rasterio", includes=["gdal_data", "proj_data"]),
        *collect_data_files("pyogrio", includes=["gdal_data", "proj_data"]),
    ],
    # What the libraries import if it is there, and Patchwright never uses. triton alone is 0.9 GB.
    excludes=["triton", "tkinter", "matplotlib", "sklearn", "onnxruntime", "pytest", "hypothesis", "mypy"],
)
# Of two libraries by one name, the analysis may take the system's, such as an OpenSSL that is too old for this Python.
pythons = {path.name: str(path) for path in Path(sys.base_prefix, "lib").resolve().glob("lib*.so*")}
binaries = [(name, pythons.get(name, source), kind) for name, source, kind in analysis.binaries]
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="patchwright",
    icon=None if sys.platform == "linux" else icon,
    # One program is both the commands and the window, so a double click hides the console that it gets.
    hide_console="hide-early" if sys.platform == "win32" else None,
    upx=False,
)
folder = COLLECT(program, binaries, analysis.datas, name="patchwright", upx=False)

if sys.platform == "linux":
    shutil.copy(logo, Path(folder.name, "patchwright.svg"))
    for name in ("patchwright.desktop", "add-to-menu"):
        shutil.copy(here / name, folder.name)
elif sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Patchwright.app",
        icon=icon,
        version=version("patchwright"),
        info_plist={"LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
