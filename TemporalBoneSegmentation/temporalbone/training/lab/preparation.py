"""Check a lab's cases, and store each ear in the frame in which the network sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from ...atlas.atlas import Atlas
from ...atlas.calibration import calibrate
from ...atlas.finder import find_ears
from ...atlas.from_landmarks import pose_from_landmarks
from ...atlas.landmarks import read_landmarks
from ...atlas.micro_ct import MicroCt
from ...atlas.pose import Pose
from ...atlas.shipped import MICRO_CT, atlas_folder
from ...errors import UserError
from ...imaging.geometry import Array, Volume, affine, apply
from ...imaging.itk import read_volume
from ...imaging.masks import masks_of
from ...models.loading import Conventions
from ...network.devices import CPU
from ...network.spec import ModelSpec
from ...network.standardisation import foreground
from ...results.segments import Segments, read_segments
from ...scans.content import content_of
from ...scans.reading import read_scan
from ...scans.reduction import LOWEST_HU, reduced
from ...segmentation.prediction import EarImage
from ...structures import CORE_STRUCTURES, INNER_EAR, SIGMOID_SINUS, Side
from ..cases import Case
from ..layers import blurred, resampled
from .listings import Listing


def taught_segments(listing: Listing) -> list[Segments]:
    drawn = [read_segments(path, listing.label_names) for path in listing.labels]
    if listing.taught is not None:
        for segments in drawn:
            labels = segments.labels.array
            labels[~np.isin(labels, [structure.label for structure in listing.taught])] = 0
    return drawn


def _centre_mm(volume: Volume) -> Array:
    return apply(volume.index_to_mm, ndimage.center_of_mass(volume.array))


@dataclass(frozen=True, eq=False)
class Preparer:
    spec: ModelSpec
    conventions: Conventions
    layers: tuple[str, ...] = ()

    @property
    def atlas(self) -> Atlas:
        return self.conventions.atlas

    def cases_of(self, listing: Listing) -> Iterator[tuple[str, Case]]:
        """Each labelled ear, and then its augmentation layers, named as in 'left' and 'left-blurred'."""
        if listing.record and not listing.record.is_of(content_of(listing.scan, listing.series)):
            raise UserError("its input no longer holds the scan that was segmented; run the batch again on that scan")
        scan = read_scan(listing.scan, listing.series).volume
        drawn = taught_segments(listing)
        if not any(segments.labels.array.any() for segments in drawn):
            raise UserError("none of its segments is one of the structures, by name or terminology, or all are empty")
        if listing.landmarks:
            poses = [pose_from_landmarks(scan, read_landmarks(listing.landmarks), self.atlas)]
        elif not (poses := list(find_ears(scan, self.atlas, CPU).values())):
            raise UserError(f"no ear was found; place landmarks and save them as {listing.name}.mrk.json")
        labelled = [(pose, labels) for pose in poses if (labels := self._labels_at(pose, drawn))]
        if not labelled:
            raise UserError("its labels do not lie on an ear of its scan")
        for pose, labels in labelled:
            case = Case(self._hu(scan, pose), labels, tuple(structure.label for structure in masks_of(labels)))
            images = {"": case.hu}
            if "blurred" in self.layers:
                images["-blurred"] = blurred(case.hu)
            if "resampled" in self.layers:
                images["-resampled"] = resampled(case.hu)
            if "clinical" in self.layers and listing.clinical:
                images["-clinical"] = self._clinical(listing.clinical, case.hu, pose.side)
            for layer, hu in images.items():
                yield pose.side + layer, self._for_the_network(replace(case, hu=hu), pose.side)

    def rehearsal(self) -> Case:
        """The shipped atlas as a case that labels nothing: on it, a network is only held to what it drew before."""
        channels = Atlas.shipped().probabilities
        labels = np.zeros_like(channels[INNER_EAR].array)
        for structure, channel in reversed(channels.items()):
            labels[channel.array > 0.5 * channel.array.max()] = structure.label
        hu = reduced(read_volume(atlas_folder() / MICRO_CT), 0.31, LOWEST_HU)
        return self._for_the_network(Case(hu, channels[INNER_EAR].having(labels), ()), "right")

    def _hu(self, scan: Volume, pose: Pose) -> Volume:
        scale = calibrate(scan, pose, self.atlas.template)
        image = EarImage(scan.moved(np.linalg.inv(pose.atlas_to_patient)), scale.gain, scale.offset)
        hu = image.hu_around(self.atlas.places.temporal_bone.grid(self.spec.spacing_mm))
        assert hu is not None
        return hu

    def _labels_at(self, pose: Pose, drawn: list[Segments]) -> Volume | None:
        found = []
        for segments in drawn:
            labels = segments.labels.moved(np.linalg.inv(pose.atlas_to_patient))
            labels = labels.crop(labels.grid.box_around(self.atlas.places.temporal_bone.corners_mm))
            masks = masks_of(labels) if labels.array.size else {}
            centres = {structure: _centre_mm(mask) for structure, mask in masks.items()}
            # A file for the other ear may reach this one's region with the tip of its carotid.
            if not (here := [structure for structure, centre in centres.items() if centre[0] < 26]):
                continue
            if segments.sides == {"left" if pose.side == "right" else "right"}:
                raise UserError(f"the segments on its {pose.side} ear are marked as of the other side")
            for structure in set(here) & set(CORE_STRUCTURES):
                gap = np.linalg.norm(centres[structure] - _centre_mm(self.atlas.probabilities[structure]))
                if gap > (20 if structure is SIGMOID_SINUS else 10):
                    raise UserError(f"its {pose.side} {structure.name} lies {gap:.0f} mm from the usual place")
            found.append(labels.having(np.where(np.isin(labels.array, [s.label for s in here]), labels.array, 0)))
        if len(found) > 1:
            raise UserError(f"two files label its {pose.side} ear; keep one")
        return found[0] if found else None

    def _clinical(self, path: Path, hu: Volume, side: Side) -> Volume:
        scan = read_scan(path).volume
        pose = find_ears(scan, self.atlas, CPU).get(side)
        pose = pose and MicroCt.of(hu, np.eye(4), self.atlas).refine(scan, pose)
        if pose is None:
            raise UserError(f"the {side} ear of its clinical CT could not be registered to it")
        return self._hu(scan, pose)

    def _for_the_network(self, case: Case, side: Side) -> Case:
        frame = self._to_network(side)
        hu = case.hu.having(case.hu.array.round().astype(np.int16)).moved(frame)
        labels = case.labels.moved(frame)
        if not self.spec.normalisation.histogram_targets:
            return Case(hu, labels, case.known)
        # Half the network's resolution gives nearly the same histogram in an eighth of the time.
        values, seen = EarImage(hu).hu_on(self.spec.passes[0].grid.crop((slice(None, None, 2),) * 3), CPU)
        inside = values.numpy()[foreground(values.numpy(), seen.numpy())]
        return Case(hu, labels, case.known, inside[:: len(inside) // 200000 + 1].copy())

    def _to_network(self, side: Side) -> Array:
        if not self.conventions.network_axes:
            return np.eye(4)
        turn = self.conventions.network_axes[side][:, ::-1].T
        middle = self.spec.passes[0].grid.corners_mm.mean(0)
        return affine(turn, middle - turn @ middle)
