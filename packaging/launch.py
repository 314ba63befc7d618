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

LEAST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
#: Written last, so a set-up that was cut short is taken up again.
STAMP = VENV / "patchwright-installed"


def installing() -> list[list[str]]:
    """Python's arguments for each step. On Windows, pip would take a torch without CUDA; uv asks the driver."""
    project = ["--editable", ".[dev]"]
    if sys.platform == "win32" and shutil.which("nvidia-smi"):
        uv = ["-m", "uv", "pip", "install", "--python", str(PYTHON), "--torch-backend=auto"]
        return [["-m", "pip", "install", "uv>=0.8"], [*uv, *project]]
    return [["-m", "pip", "install", *project]]


def set_up() -> None:
    """Install once, and again only if the dependencies have changed or the checkout has moved."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == wanted:
        return
    print(f"Setting up {VENV}. The first time, this downloads PyTorch and takes some minutes.", file=sys.stderr)
    usable = PYTHON.exists() and not subprocess.call([PYTHON, "-m", "pip", "--version"], stdout=subprocess.DEVNULL)
    if not usable and subprocess.call([sys.executable, "-m", "venv", "--clear", VENV]):
        sys.exit(f"Could not create {VENV}. On Debian and Ubuntu, install the package python3-venv.")
    if any(subprocess.call([PYTHON, *step], cwd=ROOT, stdout=sys.stderr) for step in installing()):
        sys.exit("The installation failed for the reason above. Run the same command to try again.")
    STAMP.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < LEAST_PYTHON:
        sys.exit(f"Patchwright needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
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
