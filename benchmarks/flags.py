"""How well the statuses, findings and measurements hold on simulated abnormal ears.

usage: python benchmarks/flags.py WORK [--ears N] [--first N] [--development]
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from abnormal_ears import NORMAL
from judged_ears import records

from temporalbone.assessment.measurements.table import METHODS
from temporalbone.structures import FACIAL_NERVE

_FINE_MM = 0.7
_LONGEST_OFF_MM = 3.0


def share(chosen: list[bool]) -> str:
    return f"{sum(chosen)} of {len(chosen)}" + (f" ({np.mean(chosen):.1%})" if chosen else "")


def _is_wrong(ear: dict, name: str) -> bool:
    return ear["dice"][name] < 0.5 or (name == FACIAL_NERVE.name and ear["nerve_off_mm"] >= _LONGEST_OFF_MM)


def statuses(ears: list[dict]) -> None:
    judged = [(ear, name, ear["structures"][name]) for ear in ears for name in ear["dice"]]
    wrong = [(ear, name, verdict) for ear, name, verdict in judged if _is_wrong(ear, name)]
    print("Wrong, and flagged or left empty:", share([verdict["status"] != "good" for *_, verdict in wrong]))
    print("  of those drawn:", share([v["status"] == "check" for *_, v in wrong if v["status"] != "not drawn"]))
    for ear, name, verdict in wrong:
        if verdict["status"] == "good":
            print(f"  good: ear {ear['number']}, {ear['condition']}, {name}, Dice {ear['dice'][name]:.2f}")
    right = [
        (name, verdict)
        for ear, name, verdict in judged
        if ear["condition"] == NORMAL and ear["slice_mm"] <= _FINE_MM and ear["whole_in_view"].get(name)
        if ear["dice"][name] >= 0.8 and not _is_wrong(ear, name)
    ]
    print("Right on a normal fine scan, and flagged:", share([verdict["status"] != "good" for _, verdict in right]))
    for (name, reason), count in Counter((name, v["reason"][:60]) for name, v in right if v["reason"]).most_common():
        print(f"  {count} x {name}: {reason}")


def findings(ears: list[dict]) -> None:
    print("| Finding | Present: yes | cannot tell | no | Absent: yes | cannot tell | no |")
    for name in ears[0]["true_findings"]:
        counts = Counter((ear["true_findings"][name], ear["findings"][name]["present"]) for ear in ears)
        print(f"| {name} | " + " | ".join(str(counts[a, b]) for a in (True, False) for b in (True, None, False)) + " |")


def measurements(ears: list[dict]) -> None:
    print("| Measurement | Values | Bias | 95 % within | Worst good value | Limits that held | Flagged too |")
    for name in (name for name, method in METHODS.items() if method.for_every_ear):
        pairs = [(ear["measurements"][name], ear["true_values"].get(name), ear) for ear in ears]
        pairs = [(each, true, ear) for each, true, ear in pairs if true is not None and each["value"] is not None]
        good = [(each["value"] - true, ear) for each, true, ear in pairs if each["status"] == "good"]
        fine = [error for error, ear in good if ear["slice_mm"] <= _FINE_MM] or [np.nan]
        worst = max((abs(error) for error, _ in good), default=np.nan)
        held = share([true <= each["value"] for each, true, _ in pairs if each["under"]])
        within = np.percentile(np.abs(fine), 95)
        every = [abs(x["value"] - true) for x, true, ear in pairs if not x["under"] and ear["slice_mm"] <= _FINE_MM]
        flagged_too = f"{np.percentile(every or [np.nan], 95):.2f} in 95 % of {len(every)}"
        print(f"| {name} | {len(fine)} | {np.mean(fine):+.2f} | {within:.2f} | {worst:.2f} | {held} | {flagged_too} |")


def report(everything: list[dict]) -> None:
    ears = [ear for ear in everything if "dice" in ear]
    print("Not found:", dict(Counter(ear["condition"] for ear in everything if "dice" not in ear)))
    print("Right side:", share([ear["right_side"] for ear in ears]))
    statuses(ears)
    print("Findings, on all scans and on fine ones:")
    findings(ears)
    findings([ear for ear in ears if ear["slice_mm"] <= _FINE_MM])
    measurements(ears)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--ears", type=int, default=216)
    parser.add_argument("--first", type=int, default=0, help="the number of the first ear, to share the work out")
    parser.add_argument("--development", action="store_true", help="the ears on which thresholds may be chosen")
    arguments = parser.parse_args()
    report(list(records(arguments.work, range(arguments.first, arguments.ears), not arguments.development)))
