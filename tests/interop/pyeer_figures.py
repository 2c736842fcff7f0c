"""Prints, as JSON, what pyeer's own commands make of each method's score files in a folder."""

import json
import subprocess
import sys
from pathlib import Path

from pyeer.cmc_stats import get_cmc_curve, load_scores_from_file

folder, gallery, methods = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]


def listed(kind):
    return ",".join(f"{method}-{kind}.txt" for method in methods)


files = ["-p", folder, "-g", listed("genuine"), "-i", listed("impostor"), "-e", ",".join(methods)]
command = [Path(sys.executable).with_name("geteerinf"), *files, "-np", "-rf", "json", "-sp", folder]
subprocess.run(command, check=True, stdout=sys.stderr)
report = json.loads((folder / "pyeer_report.json").read_text())


def figures(method):
    scores = load_scores_from_file(folder / f"{method}-cmc-scores.txt", folder / f"{method}-cmc-true-pairs.txt")
    return {"eer": report[f"Stats for {method}"]["EER"], "cmc": get_cmc_curve(scores, gallery)}


print(json.dumps({method: figures(method) for method in methods}))
