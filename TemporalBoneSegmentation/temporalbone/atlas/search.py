"""Rough ear poses, by correlating a ball of the atlas, turned many ways, with the dense places of a scan."""

from functools import cache

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.nn import functional

from ..imaging.geometry import MIRROR, Array, Grid, Volume, affine, apply
from ..imaging.resampling import blurred, index_to_unit, inside, sample, smooth
from ..scans.reduction import reduced
from ..structures import SIDES, Side
from .pose import Pose

# These settings, and the limits within `Search`, are guesses.
SPACING_MM = 2.0
RADIUS_MM = 18.0  # The radius of the ball of the atlas that is matched.
UPRIGHT_DEGREES = 65.0  # A head that lies roughly straight is turned by no more than this.
_BLUR_MM = 1.6
_LEAST_IN_VIEW = 0.3  # A ball with a smaller share in the scan matches nothing.
_CENTRES_AT_ONCE = 1000


@cache
def turns(limit_degrees: float) -> Array:
    """Rotations up to a limit that leave none more than about 12 degrees away, then the same for a left ear."""
    corners = np.moveaxis(np.mgrid[-9:10, -9:10, -9:10], 0, -1).reshape(-1, 3)
    vectors = 21.0 * np.vstack([corners, corners + 0.5])
    right = Rotation.from_rotvec(vectors[np.linalg.norm(vectors, axis=1) <= limit_degrees], degrees=True).as_matrix()
    return np.vstack([right, MIRROR[:3, :3] @ right])


class Search:
    def __init__(self, scan: Volume, limits: tuple[float, float], device: torch.device) -> None:
        coarse = reduced(scan, SPACING_MM, *limits)
        reach = RADIUS_MM + 2 * SPACING_MM
        dense = coarse.array > np.interp(0.4, (0, 1), limits)
        coarse = coarse.crop(_box_of_dense(dense, reach / coarse.grid.spacing_mm))
        corners = coarse.grid.corners_mm
        self.grid = Grid.over(corners.min(0) - reach, corners.max(0) + reach, SPACING_MM)
        blur = np.sqrt(np.maximum(_BLUR_MM**2 - coarse.grid.spacing_mm**2 / 5, 0))
        values = blurred(torch.tensor(coarse.array, device=device), blur / coarse.grid.spacing_mm)
        values = (sample(values[None], coarse.index_to_mm, self.grid)[0] - limits[0]) / (limits[1] - limits[0]) - 0.4
        self.in_view = inside(coarse.grid, self.grid, device).flatten()
        self.values = values.flatten() * self.in_view
        self.density = blurred(values, 2.5 / self.grid.spacing_mm).flatten().masked_fill(~self.in_view, -np.inf)

        # A quarter of the voxels, on a body-centred lattice, is enough at this blur.
        steps = np.moveaxis(np.mgrid[-9:10, -9:10, -9:10], 0, -1).reshape(-1, 3)
        in_ball = np.linalg.norm(steps, axis=1) * SPACING_MM <= RADIUS_MM
        steps = steps[in_ball & (steps % 2 == steps[:, :1] % 2).all(1)]
        self.ball_mm = steps[:, ::-1] * SPACING_MM
        self.strides = np.array([self.grid.shape[1] * self.grid.shape[2], self.grid.shape[2], 1])
        offsets = steps @ self.strides
        self.ball = torch.from_numpy(offsets).to(device)
        self._mirrored = torch.from_numpy(offsets.searchsorted((steps * MIRROR.diagonal()[2::-1]) @ self.strides))
        """For each voxel of the ball, the one at which a left ear shows what a right ear shows there."""

    def look_for(self, template: Volume) -> None:
        """Set the image that the searches after this one match."""
        self.template = smooth(template, _BLUR_MM)
        self._balls = dict[float, Tensor]()

    def places(self, limit_degrees: float, tried: int, wanted: int) -> list[Pose]:
        """The best poses, well apart, among the `tried` densest voxels."""
        centres = self.density.topk(min(tried, int(self.in_view.sum()))).indices
        balls = torch.cat([self._turned_balls(limit_degrees, side) for side in SIDES], 1)
        best = [self._correlate(part, balls).max(1) for part in centres.split(_CENTRES_AT_ONCE)]
        fits = torch.cat([b.values for b in best]).cpu().numpy()
        which = torch.cat([b.indices for b in best]).cpu().numpy()
        centres_mm = self._to_mm(centres)
        poses = list[Pose]()
        while len(poses) < wanted and fits.size and fits.max() > 0:
            n = fits.argmax()
            poses.append(Pose(affine(turns(limit_degrees)[which[n]], centres_mm[n]), float(fits[n])))
            fits[np.linalg.norm(centres_mm - centres_mm[n], axis=1) < 12] = -1
        return poses

    def rival(self, pose: Pose) -> Pose:
        """The best that the other side can do at the same place, turned any way."""
        index = np.round(self.grid.mm_to_index @ [*pose.centre_mm, 1])[:3].astype(int)
        around = (index + np.moveaxis(np.mgrid[-2:3, -2:3, -2:3], 0, -1).reshape(-1, 3)) @ self.strides
        centres = torch.from_numpy(around).to(self.ball.device).clamp(0, len(self.values) - 1)
        centres = centres[self.in_view[centres]]
        if not len(centres):
            return Pose(pose.atlas_to_patient @ MIRROR, 0.0)
        other = 1 - SIDES.index(pose.side)
        fits = self._correlate(centres, self._turned_balls(180, SIDES[other]))
        centre, turn = divmod(int(fits.argmax()), fits.shape[1])
        return Pose(affine(np.split(turns(180), 2)[other][turn], self._to_mm(centres)[centre]), float(fits.max()))

    def _to_mm(self, centres: Tensor) -> Array:
        index = np.transpose(np.unravel_index(centres.cpu().numpy(), self.grid.shape))
        return apply(self.grid.index_to_mm, index)

    def _turned_balls(self, limit_degrees: float, side: Side) -> Tensor:
        """The (voxels, turns) values of the template's ball, each turn with a mean of 0 and a norm of 1."""
        if limit_degrees not in self._balls:
            to_unit = index_to_unit(self.template.grid.shape) @ self.template.grid.mm_to_index
            right = np.split(turns(limit_degrees), 2)[0]
            matrices = torch.tensor(right @ to_unit[:3, :3].T, dtype=torch.float32)
            where = torch.tensor(self.ball_mm, dtype=torch.float32) @ matrices + torch.tensor(to_unit[:3, 3]).float()
            image = torch.from_numpy(self.template.array)[None, None]
            balls = functional.grid_sample(image, where[None, None], "nearest", "border", False)[0, 0, 0]
            balls = functional.normalize(balls - balls.mean(1, keepdim=True))
            self._balls[limit_degrees] = balls.T.contiguous().to(self.ball.device)
        return self._balls[limit_degrees] if side == "right" else self._balls[limit_degrees][self._mirrored]

    def _correlate(self, centres: Tensor, balls: Tensor) -> Tensor:
        """(centres, turns) correlations over the part of each ball that is in view."""
        voxels = centres[:, None] + self.ball
        seen = self.in_view.index_select(0, voxels.flatten()).view_as(voxels).float()
        values = self.values.index_select(0, voxels.flatten()).view_as(voxels)
        count = seen.sum(1, keepdim=True)
        fits = functional.normalize(values.sub_(values.sum(1, keepdim=True) / count).mul_(seen)) @ balls
        cut = count[:, 0] < len(self.ball)
        if not cut.any():
            return fits
        spread = seen[cut] @ balls.square() - (seen[cut] @ balls).square() / count[cut]
        share = count[cut] / len(self.ball)
        # A part of the ball matches by chance more easily than the whole.
        fits[cut] *= spread.clamp(min=1e-3).rsqrt() * share**0.15 * (share >= _LEAST_IN_VIEW)
        return fits


def _box_of_dense(dense: Array, margin: Array) -> tuple[slice, ...]:
    """The box that holds the dense voxels, with a margin. The rest of a scan is air and the couch."""
    spans = [np.flatnonzero(dense.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    if not spans[0].size:
        return (slice(None),) * 3
    rims = map(int, margin)
    return tuple(slice(max(0, span[0] - rim), span[-1] + rim + 1) for span, rim in zip(spans, rims, strict=True))
