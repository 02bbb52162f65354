"""How often a lesion is noticed, and how often a healthy ear is troubled, on simulated ears.

usage: python benchmarks/departures.py WORK [--ears N] [--first N] [--development]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from diseased_ears import HEALTHY, RANDOM, DiseasedEar, diseased_ear
from flags import share
from imitated_diseases import NAMED, UNSEEN
from judged_ears import dice_of, whole_in_view

from temporalbone import __version__
from temporalbone.anatomy.departure_network import WEIGHTS_FILE
from temporalbone.anatomy.ear import Ear
from temporalbone.assessment.names import FindingName
from temporalbone.errors import UserError
from temporalbone.pipeline import Segmenter
from temporalbone.results.result import EarResult
from temporalbone.scans.scan import Scan
from temporalbone.support.files import bundled, digest_of_file

_BALL_OF_3_MM_MM3 = 14.0
_AT_THE_LESION_MM = 3.0


def records(work: Path, numbers: range, held_out: bool) -> Iterator[dict]:
    """They are kept, for each version of the software and of the departure network."""
    segmenter = Segmenter()
    digest = digest_of_file(bundled("models", WEIGHTS_FILE))[:8]
    folder = work / f"departures-{__version__}-{digest}{'' if held_out else '-development'}"
    folder.mkdir(exist_ok=True)
    for number in numbers:
        if not (path := folder / f"{number}.json").exists():
            simulated = diseased_ear(work, number, held_out)
            record = {"number": number, "condition": simulated.condition, "lesion_mm3": simulated.lesion_mm3}
            try:
                (result,) = segmenter.segment(Scan(simulated.scan)).ears.values()
            except UserError:
                result = None
            path.write_text(json.dumps(record | (_judged(simulated, result) if result else {})))
        yield json.loads(path.read_text())


def _judged(simulated: DiseasedEar, result: EarResult) -> dict:
    gaps_mm = [
        np.linalg.norm(simulated.lesion_mm - finding.place_lps_mm, axis=1).min(initial=np.inf)
        for finding in result.findings.values()
        if finding.present
    ]
    return {
        **result.record.to_json(),
        "noticed": bool(min(gaps_mm, default=np.inf) < _AT_THE_LESION_MM),
        "dice": dice_of(result.ear, simulated.truth),
        "whole_in_view": whole_in_view(Ear(scan=result.ear.scan, labels=simulated.truth)),
    }


def _yeses(ear: dict) -> list[str]:
    return [name for name, finding in ear["findings"].items() if finding["present"]]


def lesions(ears: list[dict]) -> None:
    """An ear that was not found counts as a miss."""
    large = [ear for ear in ears if ear["lesion_mm3"] > _BALL_OF_3_MM_MM3]
    groups = {"all": (*NAMED, RANDOM, *UNSEEN), "named": NAMED, RANDOM: (RANDOM,), "unseen kinds": UNSEEN}
    for title, conditions in (groups | {name: (name,) for name in UNSEEN}).items():
        own = [ear for ear in large if ear["condition"] in conditions]
        print(f"Lesions over 3 mm that are noticed, {title}:", share([ear.get("noticed", False) for ear in own]))
    for least_mm3, most_mm3 in ((1, _BALL_OF_3_MM_MM3), (_BALL_OF_3_MM_MM3, 65), (65, 500), (500, np.inf)):
        own = [ear.get("noticed", False) for ear in ears if least_mm3 < ear["lesion_mm3"] <= most_mm3]
        print(f"Noticed, from {least_mm3:g} to {most_mm3:g} mm³:", share(own))


def findings(ears: list[dict]) -> None:
    print("| Finding | Present: yes / cannot tell / no | Healthy: yes / cannot tell / no |")
    for name in (*NAMED, "unexplained tissue"):
        counts = Counter((ear["condition"], ear["findings"][name]["present"]) for ear in ears)
        cells = (" / ".join(str(counts[own, each]) for each in (True, None, False)) for own in (name, HEALTHY))
        print(f"| {name} | {' | '.join(cells)} |")


def healthy(ears: list[dict]) -> None:
    """In many, the simulated dura cuts through the superior canal's roof, so a dehiscence there is no false alarm."""
    print("Healthy ears with a yes:", share([bool(_yeses(ear)) for ear in ears]))
    others = [bool(set(_yeses(ear)) - {FindingName.DEHISCENCE}) for ear in ears]
    print("  with one other than a superior canal dehiscence:", share(others))
    print(" ", dict(Counter(name for ear in ears for name in _yeses(ear))))
    right = [(ear, name) for ear in ears for name, dice in ear["dice"].items() if dice >= 0.8]
    right = [(ear, name) for ear, name in right if ear["whole_in_view"].get(name)]
    print("Their right structures that need attention:", share([name in ear["attention"] for ear, name in right]))
    reasons = Counter((name, ear["structures"][name]["reason"][:60]) for ear, name in right if name in ear["attention"])
    for (name, reason), count in reasons.most_common():
        print(f"  {count} x {name}: {reason}")


def report(everything: list[dict]) -> None:
    ears = [ear for ear in everything if "dice" in ear]
    print("Not found:", dict(Counter(ear["condition"] for ear in everything if "dice" not in ear)))
    lesions([ear for ear in everything if ear["condition"] != HEALTHY])
    findings(ears)
    healthy([ear for ear in ears if ear["condition"] == HEALTHY])
    wrong = [ear["structures"][name]["status"] for ear in ears for name, dice in ear["dice"].items() if dice < 0.5]
    print("Structures with Dice under 0.5 that are flagged or left empty:", share([each != "good" for each in wrong]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--ears", type=int, default=216)
    parser.add_argument("--first", type=int, default=0, help="the number of the first ear, to share the work out")
    parser.add_argument("--development", action="store_true", help="the ears on which thresholds may be chosen")
    arguments = parser.parse_args()
    report(list(records(arguments.work, range(arguments.first, arguments.ears), not arguments.development)))
