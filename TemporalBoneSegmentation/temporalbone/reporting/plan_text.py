"""A plan in words, for the terminal, the page and the panel. Each takes its part of `report.json`."""

from collections.abc import Mapping
from typing import Any

Part = Mapping[str, Any]

ARRAY_HEADINGS = ("Array", "Shape", "Angle (range)", "Coverage", "Deepest contact")
CAVEAT = "Predictions and clearances have been checked only in simulation. For research and teaching."


def number_of(finding: Part) -> str:
    decimals = 0 if finding["unit"] == "%" else 1
    return "" if finding["value"] is None else f"{finding['value']:.{decimals}f} {finding['unit']}"


def threshold_of(finding: Part) -> str:
    return f"Yes if {finding['threshold']} ({finding['source']})."


def cochlea_line(cochlea: Part) -> str:
    text = f"The cochlea has about {cochlea['turns']:.1f} turns, and a lateral wall of {cochlea['wall_mm'][-1]:.0f} mm."
    return text + (f" Check these and the angles: {cochlea['reason']}." if cochlea["reason"] else "")


def array_cells(name: str, insertion: Part) -> tuple[str, ...]:
    low, high = insertion["range_deg"]
    outside = f"; {insertion['contacts_outside']} stay outside" if insertion["contacts_outside"] else ""
    return (
        f"{insertion['maker']} {name}".strip(),
        insertion["shape"],
        f"{insertion['angle_deg']:.0f}° ({low:.0f} to {high:.0f})",
        f"{insertion['coverage']:.0%}",
        f"{insertion['contacts'][0]['organ_of_corti_hz']:,} Hz{outside}",
    )


def verdict_on(path: Part) -> str:
    which = "Your path" if path["chosen_by_user"] else "The best path"
    verdict = "is feasible" if path["feasible"] else f"is not feasible: {path['reason']}"
    return f"{which} for a {path['drill_mm']:g} mm drill {verdict}."


def course_of(path: Part) -> str:
    return (
        f"It is {path['depth_mm']:.0f} mm long, and meets the scala at {path['in_plane_deg']:.0f}° within "
        f"the basal turn's plane and {path['out_of_plane_deg']:.0f}° across it."
    )


def electrode_line(electrode: Part) -> str:
    tip = {True: "Its tip is folded.", False: "No fold shows.", None: "A fold cannot be ruled out."}[
        electrode["folded"]
    ]
    count = len(electrode["contacts_lps_mm"])
    contacts = f"{count} contacts can be told apart." if count else "Its contacts cannot be told apart."
    doubts = f" Check it: {electrode['reason']}." if electrode["reason"] else ""
    return f"The electrode reaches {electrode['angle_deg']:.0f}°. {tip} {contacts}{doubts}"


def summary_of(entry: Part) -> list[str]:
    """All but the tables. `entry` is a planned ear's."""
    implant = entry["implant"]
    lines = [electrode_line(entry["electrode"])] if entry["electrode"] else []
    lines += [cochlea_line(implant["cochlea"])] if implant["cochlea"] else []
    return lines + implant["notes"]
