"""Every benchmark of speed, in one run: the generated inputs through three interfaces, and then real data beside peers.

python tests/benchmarks/suite.py FOLDER [--peers PYTHON] [--qgis PYTHON] [--only NAME ...]

FOLDER keeps the inputs and gets `report.md`. Linux only.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from harness import peer_says, use_own_folders

from inputs import INPUTS, make

from makers import DATA

HERE = Path(__file__).parent
#: For each interface, its script and the steps of each process. What comes after an import starts afresh.
INTERFACES = {
    "Python": ("by_python.py", ["importing"], ["planned", "editing", "exporting", "feeding", "training", "predicting"]),
    "Command line": ("by_command.py", []),
    "Window": (
        "by_window.py",
        ["importing"],
        ["opening", "looking", "sliding", "editing", "panels", "training", "predicting", "exporting", "bulk"],
    ),
}
#: The most that a figure may be, by how its name begins.
GOALS = {
    "Add imagery to the first picture": lambda spec: 1 if spec.overviews else 2,
    "Open, s": lambda _: 3,
    "Memory after planning": lambda _: 1.5,
    "95% of frames, ms": lambda _: 16,
    "Stall": lambda _: 100,
    "Patch size slider": lambda spec: 100 if spec.labels <= 10_000 else 500 if spec.labels <= 100_000 else None,
    "Slowest other slider": lambda spec: GOALS["Patch size slider"](spec),
    "Edit, shown": lambda _: 50,
    "Edit, stored": lambda _: 200,
    "Import labels, s": lambda spec: 5 if spec.labels <= 100_000 else None,
}
_MOST_GROWTH = 12


def scripts(root, peers):
    """The others, by name. All but the first need the real data."""
    peer = [peers] if peers else []
    real = {
        "export": ["files.py", *peer],
        "feed": ["training.py", "feed", *peer],
        "loop": ["training.py", "loop"],
        "prediction": ["prediction.py", "speed", root / "prediction", *peer],
        "compare": ["comparing.py"],
    }
    real |= {"race": ["race.py", peers]} if peers else {}
    return {"start": ["starting.py"]} | (real if DATA.is_dir() else {})


def measure(root, name, qgis):
    """Figures by interface and then by name. Each interface begins with an empty cache."""
    folder, figures = make(root, name), {}
    for interface, (script, *processes) in INTERFACES.items():
        use_own_folders(root / "user")
        for steps in processes:
            said = subprocess.check_output([sys.executable, HERE / script, folder, *steps], text=True)
            figures.setdefault(interface, {}).update(map(json.loads, said.splitlines()))
    window = figures["Window"]
    stalls = {key: window.pop(key) for key in list(window) if key.startswith("Stall")}
    worst = max(stalls, key=stalls.get)
    window["Stall, longest, ms"] = stalls[worst]
    print(f"{name}: the longest stall is {worst.removeprefix('Stall: ')} {stalls[worst]:.0f}", flush=True)
    if qgis and INPUTS[name].scenes == 1:
        version, seconds = peer_says(qgis, "qgis_draw.py", folder / "labels.gpkg")
        window[f"The labels in QGIS {version}, ms"] = 1000 * float(seconds)
    return figures


def cell(figures, name, interface, key):
    """A missed goal is bold, and a dagger marks a time that has grown more than the input."""
    if (value := figures[name][interface].get(key)) is None:
        return ""
    spec, text = (
        INPUTS[name],
        f"{value:,.0f}" if value >= 10 or key.endswith("ms") else f"{value:.2f}" if value < 1 else f"{value:.1f}",
    )
    most = next((goal(spec) for start, goal in GOALS.items() if key.startswith(start)), None)
    smaller = figures.get(spec.tenfold, {}).get(interface, {}).get(key)
    grown = smaller and key.endswith((", s", ", ms")) and value > _MOST_GROWTH * smaller
    return (f"**{text}**" if most and value > most else text) + "†" * bool(grown)


def tables(figures):
    names = [name for name in INPUTS if name in figures]
    for interface in INTERFACES if names else ():
        yield f"\n| {interface} | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|"
        for key in {key: None for name in reversed(names) for key in figures[name][interface]}:
            yield f"| {key} | {' | '.join(cell(figures, name, interface, key) for name in names)} |"


def main(root, peers, qgis, only):
    """What is not run again is reported from the last run in that folder."""
    root.mkdir(parents=True, exist_ok=True)
    kept, others = root / "figures.json", scripts(root, peers)
    figures, texts = json.loads(kept.read_text()) if kept.exists() else ({}, {})
    for name in only or [*INPUTS, *others]:
        if name in INPUTS:
            figures[name] = measure(root, name, qgis)
        else:
            use_own_folders(root / "user")
            texts[name] = subprocess.check_output(
                [sys.executable, HERE / others[name][0], *others[name][1:]], text=True
            )
        kept.write_text(json.dumps([figures, texts]))
        report = "\n".join([*tables(figures), *(f"\n## {name}\n\n{text}" for name, text in texts.items())])
        (root / "report.md").write_text(report)
    print(report)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("root", metavar="FOLDER", type=lambda name: Path(name).resolve())
    parser.add_argument("--peers", metavar="PYTHON", help="that of an environment with geoai and TorchGeo")
    parser.add_argument("--qgis", metavar="PYTHON", help="one that can import qgis")
    parser.add_argument("--only", metavar="NAME", nargs="+", help="inputs, or the other benchmarks by name")
    main(**vars(parser.parse_args()))
