"""Draws the learning curves of the champion's recipe: python docs/curves.py docs/curves.png"""

import json
import sys
import zipfile
from pathlib import Path

from matplotlib.figure import Figure

from fourkind_agents.runs.curve import Point, plot_curve

SHOWN = ("greedy", "counter", "blocker")

figure = Figure(figsize=(10, 6.5), dpi=100, layout="constrained")
panels = zip(figure.subplots(2, 2).flat, ("one", "two", "three", "four"), strict=True)
for players, (axes, size) in enumerate(panels, start=1):
    history: list[Point] = []
    for stage in sorted(Path("runs").glob(f"{size}-*/model.zip")):
        start = history[-1]["steps"] if history else 0
        axes.axvline(start / 1e6, color="grey", linestyle=":")
        for point in json.loads(zipfile.ZipFile(stage).read("data"))["fourkind_history"]:
            scores = {name: score for name, score in point["scores"].items() if name in SHOWN}
            history.append({"steps": start + point["steps"], "scores": scores})
    plot_curve(axes, history, players)
    axes.set(
        title=f"{players} player{'s' * (players > 1)}", ylim=(28, 45) if players == 1 else (10, 90)
    )
figure.savefig(sys.argv[1])
