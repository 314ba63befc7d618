"""Kill an editing window at random moments, and check that no edit that was shown as saved is lost.

python tests/benchmarks/killing.py [COUNT, default 100]
"""

import sys
import tempfile
from pathlib import Path

from harness import use_own_folders

import numpy as np

from kills import kill_while_editing
from makers import make_project, squares

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    with tempfile.TemporaryDirectory() as scratch:
        use_own_folders(Path(scratch, "user"))
        project = make_project(Path(scratch), squares(768, every=96), size=768, patch_size_px=64)
        saved, in_write = np.sum([kill_while_editing(project.folder, seed) for seed in range(count)], axis=0)
    print(f"{count} kills, {in_write} of them within a write: none of {saved:,} edits shown as saved was lost")
