"""Set Patchwright up in `.venv` and start it. This needs nothing but Python.

python3 packaging/launch.py                  open the window
python3 packaging/launch.py test [ARGS]      run the tests, with no display
python3 packaging/launch.py COMMAND [ARGS]   any `patchwright` command, such as `demo`
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
#: Not the newest Python: scikit-image and onnxruntime have no builds for 3.15. Others can start this file.
VERSION = (ROOT / ".python-version").read_text().strip()
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
#: Written last, so a set-up that was cut short is taken up again.
STAMP = VENV / "patchwright-installed"


def is_suitable(python: list[str]) -> bool:
    check = f"import sys; sys.exit(not sys.version.startswith('{VERSION}.'))"
    return bool(shutil.which(python[0])) and not subprocess.call(
        [*python, "-c", check], cwd=ROOT, stderr=subprocess.DEVNULL
    )


def suitable_python() -> list[str]:
    for python in ([sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if is_suitable(python):
            return python
    sys.exit(
        f"Patchwright needs Python {VERSION}, which all its libraries are built for, and this is "
        f"{sys.version.split()[0]}. Install {VERSION} beside it, from python.org or your system's packages, and run "
        "the same command again."
    )


def installing() -> list[list[str]]:
    """Python's arguments for each step. On Windows, pip would take a torch without CUDA; uv asks the driver."""
    project = ["--editable", ".[dev]"]
    if sys.platform == "win32" and shutil.which("nvidia-smi"):
        uv = ["-m", "uv", "pip", "install", "--python", str(PYTHON), "--torch-backend=auto"]
        return [["-m", "pip", "install", "uv>=0.8"], [*uv, *project]]
    return [["-m", "pip", "install", *project]]


def set_up() -> None:
    """Install once, and again only if Python or the dependencies have changed, or the checkout has moved."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(f"{ROOT}{VERSION}")).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == wanted:
        return
    print(f"Setting up {VENV}. The first time, this downloads PyTorch and takes some minutes.", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "--version"]
    usable = is_suitable([str(PYTHON)]) and not subprocess.call(pip, stdout=subprocess.DEVNULL)
    if not usable and subprocess.call([*suitable_python(), "-m", "venv", "--clear", VENV], cwd=ROOT):
        sys.exit(f"Could not create {VENV}. On Debian and Ubuntu, install the package python{VERSION}-venv.")
    if any(subprocess.call([PYTHON, *step], cwd=ROOT, stdout=sys.stderr) for step in installing()):
        sys.exit("The installation failed for the reason above. Run the same command to try again.")
    STAMP.write_text(wanted)


def main(arguments: list[str]) -> int:
    set_up()
    command = [str(PYTHON), "-m", "patchwright_ui", *arguments]
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        os.environ["OMP_NUM_THREADS"] = "1"  # The threads of two torch processes would starve each other.
        command = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "worksteal", *arguments[1:]]
    if os.name != "nt":
        os.execv(command[0], command)  # Signals then reach the program itself.
    signal.signal(signal.SIGINT, lambda *_: None)  # The program gets Ctrl+C too, and needs time to save.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
