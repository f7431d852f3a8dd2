"""All the ball candidates of one video."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyehand_core.arrays import Array, Indices

MOST_IN_A_FRAME = 5  # of the best, among which a moving ball is sought
LEAST_STEP_PX = 1.0  # from frame to frame
LARGEST_BEND = 0.35  # of a step: by this and `JITTER_PX` it may differ from the step before
JITTER_PX = 2.0


@dataclass(frozen=True, eq=False)
class VideoCandidates:
    """A row for each candidate, in the order of the frames and best first within each."""

    frames: Indices
    """The number of its frame."""
    stamps: Array
    """Of its frame, in seconds of playback."""
    pixels: Array
    """(n, 2): in the raw image."""
    scores: Array
    slowdowns: tuple[float, ...] = (1.0,)
    """How many seconds of playback a real second may be. The ball's fall tells which."""
    is_stamped: bool = True
    """Whether the stamps are a video's own, and not made up from the frames' numbers."""

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def period(self) -> float:
        """The usual interval between frames, in seconds of playback."""
        frames = np.diff(self.frames)
        return float(np.median(np.diff(self.stamps)[frames > 0] / frames[frames > 0]))

    @cached_property
    def steps(self) -> Indices:
        """(m, 2): pairs of candidates in successive frames that move as smoothly as a ball does."""
        by_frame = self._by_frame()
        steps = [np.empty((0, 2), np.intp)]
        for ranks in itertools.product(range(by_frame.shape[1]), repeat=3):
            triples = np.column_stack(
                [by_frame[:-2, ranks[0]], by_frame[1:-1, ranks[1]], by_frame[2:, ranks[2]]]
            )
            triples = triples[(triples >= 0).all(axis=1)]
            before, after = np.diff(self.pixels[triples], axis=1).transpose(1, 0, 2)
            first_interval, second_interval = np.diff(self.stamps[triples], axis=1).T
            expected = before * (second_interval / first_interval)[:, None]
            length = np.linalg.norm(expected, axis=1)
            bend = np.linalg.norm(after - expected, axis=1)
            smooth = triples[(length > LEAST_STEP_PX) & (bend < LARGEST_BEND * length + JITTER_PX)]
            steps += [smooth[:, :2], smooth[:, 1:]]
        return np.unique(np.concatenate(steps), axis=0)

    def _by_frame(self) -> Indices:
        """Return a row of candidates for each frame that has any, and an empty one for each gap."""
        row_steps = np.minimum(np.diff(self.frames, prepend=self.frames[:1]), 2)
        rows = np.cumsum(row_steps)
        ranks = np.arange(len(self)) - np.searchsorted(self.frames, self.frames)
        kept = np.flatnonzero(ranks < MOST_IN_A_FRAME)
        by_frame = np.full((rows.max(initial=0) + 1, ranks[kept].max(initial=0) + 1), -1)
        by_frame[rows[kept], ranks[kept]] = kept
        return by_frame
