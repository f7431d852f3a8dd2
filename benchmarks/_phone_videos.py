"""Rallies as two phones would film them: a drawn hall, two players, and the simulator's ball."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel, look_at
from eyehand_sim.flights import Venue

ENCODING = {"preset": "superfast", "crf": "23", "threads": "1"}
STEP_S = 0.001
# The table and its net, in m.
HALF_LENGTH = 1.37
HALF_WIDTH = 0.7625
HEIGHT = 0.76
NET_TOP = 0.9125
POST_Y = 0.915
RADIUS_M = 0.02
HALF_TURN = np.array([-1.0, -1.0, 1.0] * 3)
LONGEST_RALLY = 9  # shots
PAUSE_S = 0.7
BALL_BGR = np.array([225.0, 238.0, 242.0])
WHITE = (235, 235, 235)
SKIN = (130, 165, 215)
DARK = (45, 40, 40)
SHIRTS = ((60, 60, 190), (225, 225, 220))
MARKS = {
    "corner1": (-HALF_LENGTH, HALF_WIDTH, HEIGHT),
    "corner2": (-HALF_LENGTH, -HALF_WIDTH, HEIGHT),
    "corner3": (HALF_LENGTH, -HALF_WIDTH, HEIGHT),
    "corner4": (HALF_LENGTH, HALF_WIDTH, HEIGHT),
    "net1": (0.0, POST_Y, NET_TOP),
    "net2": (0.0, -POST_Y, NET_TOP),
}


def rallies(rows: Array, count: int, random: np.random.Generator) -> list[Array]:
    """Return shots as rows of time and state. Each is a recorded one, hit where the last ended."""
    venue = Venue.drawn(random)
    shots: list[Array] = []
    in_rally = 0
    while len(shots) < count:
        turn = HALF_TURN if len(shots) % 2 else np.ones(9)
        time = shots[-1][-1, 0] if shots else 0.0
        starts = random.permutation(rows)
        if 0 < in_rally < LONGEST_RALLY:
            place = (turn * shots[-1][-1, 1:])[:3]
            starts = starts[np.argsort(np.linalg.norm(starts[:, :3] - place, axis=1))[:60]]
            starts[:, :3] = place
        else:
            time += PAUSE_S
            in_rally = 0
        flights = (_legal_flight(venue, start, random) for start in starts)
        states = next((each for each in flights if each is not None), None)
        in_rally = 0 if states is None else in_rally + 1
        if states is not None:
            shots.append(np.column_stack([time + STEP_S * np.arange(len(states)), turn * states]))
    return shots


def _legal_flight(venue: Venue, start: Array, random: np.random.Generator) -> Array | None:
    """Return the states until the other player hits it, if it clears the net and lands."""
    states = venue.flight(start, np.arange(0.0, 1.5, STEP_S), random)
    x, y, z = states[:, :3].T
    bounce = int(np.argmax(np.diff(states[:, 5]) > 0.5))
    lands = -HALF_LENGTH < x[bounce] < -0.1 and abs(y[bounce]) < HALF_WIDTH and x[0] > 0.3
    if not lands or z[np.argmax(x < 0.0)] < NET_TOP + RADIUS_M:
        return None
    is_hit = (x < -random.uniform(1.4, 1.8)) | (states[:, 5] < -1.0)
    return states[: bounce + 60 + int(np.argmax(is_hit[bounce + 60 :]))]


@dataclass(frozen=True)
class Phone:
    """A camera whose first frame is taken at `start`, on the rallies' clock."""

    name: str
    lens: CameraModel
    pose: Array
    rate: float
    start: float
    drift: float
    readout: float

    @classmethod
    def drawn(cls, name: str, near: Array, rate: float, random: np.random.Generator) -> "Phone":
        """Return one on a tripod near a place, with a lens and a clock of its own."""
        distortion = (random.uniform(-0.05, 0.05), random.uniform(-0.02, 0.02), 0.0, 0.0, 0.0)
        lens = CameraModel.from_field_of_view(1920, 1080, random.uniform(62.0, 72.0), distortion)
        lens.matrix[:2, 2] += random.normal(0.0, 6.0, 2)
        pose = look_at(random.normal(near, 0.15), random.normal((0.0, 0.0, 0.9), 0.05))
        start = -random.uniform(0.0, 2.0)
        return cls(
            name, lens, pose, rate, start, random.normal(0.0, 5e-5), random.uniform(0.3, 0.8) / rate
        )

    def pixels(self, points: Array) -> Array:
        """Return where it sees points of `world`."""
        return self.lens.project((np.asarray(points) - self.pose[:3, 3]) @ self.pose[:3, :3])

    def scale(self, point: Array) -> float:
        """Return the pixels that a metre spans at a point."""
        return self.lens.pinhole.fx / float((point - self.pose[:3, 3]) @ self.pose[:3, 2])


def film(phone: Phone, shots: list[Array], path: Path, random: np.random.Generator) -> None:
    """Write an H.264 video. The exposure is half a frame."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", round(phone.rate), ENCODING)
        stream.width = 1920
        stream.height = 1080
        for frame in _frames(phone, shots, random):
            planes = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        file.mux(stream.encode())


def _frames(phone: Phone, shots: list[Array], random: np.random.Generator) -> Iterator[Frame]:
    hall = _hall(phone, random)
    noisy = [np.clip(random.normal(hall, 2.0), 0, 255).astype(np.uint8) for _ in range(5)]
    starts = np.array([shot[0, 0] for shot in shots])
    strikes = [np.array([shot[0, :4] for shot in shots[side::2]]) for side in (0, 1)]
    for time in np.arange(phone.start, shots[-1][-1, 0] + 0.3, (1.0 + phone.drift) / phone.rate):
        frame = noisy[random.integers(len(noisy))].copy()

        def ball_at(when: float) -> Array | None:
            shot = shots[max(np.searchsorted(starts, when) - 1, 0)]
            if not shot[0, 0] <= when <= shot[-1, 0]:
                return None
            return np.array([np.interp(when, shot[:, 0], shot[:, axis]) for axis in (1, 2, 3)])

        ball = ball_at(time)
        bodies = [_body(strikes[side], time, 1.0 - 2.0 * side, SHIRTS[side]) for side in (0, 1)]
        limbs = [limb for body in bodies for limb in body]
        ball_scale = 0.0 if ball is None else phone.scale(ball)
        _draw_limbs(frame, phone, [limb for limb in limbs if phone.scale(limb[1]) <= ball_scale])
        if ball is not None:
            line_time = time + phone.readout * (phone.pixels(ball)[1] / 1080 - 0.5)
            exposed = map(ball_at, line_time + np.linspace(-0.25, 0.25, 9) / phone.rate)
            _draw_ball(frame, phone, [each for each in exposed if each is not None] or [ball])
        _draw_limbs(frame, phone, [limb for limb in limbs if phone.scale(limb[1]) > ball_scale])
        yield frame


def _hall(phone: Phone, random: np.random.Generator) -> Frame:
    """A mottled wall with bright signs, a floor, and the table with its lines and net."""
    mottle = cv2.resize(
        random.normal(0.0, 14.0, (27, 48, 1)), (1920, 1080), interpolation=cv2.INTER_CUBIC
    )
    grain = cv2.GaussianBlur(random.normal(0.0, 14.0, (1080, 1920)), (0, 0), 1.2)
    ground = np.where(np.arange(1080)[:, None, None] < 380, (150, 160, 155), (75, 90, 150))
    hall = np.clip(ground + (mottle + grain)[:, :, None], 0, 255).astype(np.uint8)
    for u, v, width, height in random.integers(
        (0, 0, 10, 10), (1900, 330, 160, 70), (25, 4)
    ).tolist():
        cv2.rectangle(
            hall, (u, v), (u + width, v + height), random.integers(40, 240, 3).tolist(), -1
        )

    def outline(*corners: tuple[float, float, float]) -> list[np.ndarray]:
        edges = np.linspace(corners, np.roll(corners, -1, axis=0), 12, axis=1).reshape(-1, 3)
        return [np.round(16 * phone.pixels(edges)).astype(np.int32)]

    corners = [*MARKS.values()][:4]
    for x, y, _ in corners:
        leg = outline((0.85 * x, 0.85 * y, 0.0), (0.85 * x, 0.85 * y, HEIGHT))
        cv2.polylines(hall, leg, False, DARK, 14, cv2.LINE_AA, 4)
    cv2.fillPoly(hall, outline(*corners), WHITE, cv2.LINE_AA, 4)
    for side in (-1, 1):
        x = HALF_LENGTH - 0.02
        y = side * (HALF_WIDTH - 0.02)
        court = ((-x, y), (x, y), (x, 0.003 * side), (-x, 0.003 * side))
        cv2.fillPoly(
            hall, outline(*((*each, HEIGHT) for each in court)), (140, 75, 30), cv2.LINE_AA, 4
        )
    tops = MARKS["net1"], MARKS["net2"]
    netted = hall.copy()
    cv2.fillPoly(
        netted, outline(*tops, (0, -POST_Y, HEIGHT), (0, POST_Y, HEIGHT)), DARK, cv2.LINE_AA, 4
    )
    hall = cv2.addWeighted(hall, 0.5, netted, 0.5, 0.0)
    cv2.polylines(hall, outline(*tops), False, WHITE, 4, cv2.LINE_AA, 4)
    return cv2.GaussianBlur(hall, (0, 0), 0.7)


Limb = tuple[Array, Array, float, tuple[int, int, int]]
"""Its two ends, its thickness in m, and its colour."""


def _body(strikes: Array, time: float, end: float, shirt: tuple[int, int, int]) -> list[Limb]:
    """A player who steps to each strike and swings through it, with ball-sized white patches."""
    strike = np.array([np.interp(time, strikes[:, 0], strikes[:, axis]) for axis in (1, 2, 3)])
    since = time - strikes[np.argmin(np.abs(strikes[:, 0] - time)), 0]
    swing = since / 0.15 * np.exp(-((since / 0.25) ** 2))
    paddle = strike + np.array([end * (0.04 - 0.35 * swing), 0.0, 0.25 * swing])
    hips = np.array([end * max(end * strike[0] + 0.45, 1.75), strike[1] - 0.45 * end, 0.9])
    hips += 0.04 * np.sin(time * np.array([5.0, 7.0, 9.0]))
    neck = hips + np.array([-0.15 * end, 0.0, 0.5])
    wrist = paddle + 0.25 * (neck - paddle)
    limbs = []
    for side in (-1.0, 1.0):
        foot = hips * (1, 1, 0) + np.array([0.1 * np.sin(6.0 * time * side), 0.25 * side, 0.05])
        limbs += [
            (hips, foot, 0.13, DARK),
            (foot, foot - np.array([0.12 * end, 0, 0]), 0.06, WHITE),
        ]
    logo = neck - np.array([0.0, 0.0, 0.15])
    return [
        *limbs,
        (hips, neck, 0.32, shirt),
        (neck + np.array([0, 0, 0.2]), neck + np.array([0, 0, 0.25]), 0.19, SKIN),
        (neck, wrist, 0.08, SKIN),
        (logo, logo + np.array([0.0, 0.01, 0.0]), 0.04, WHITE),
        (wrist, wrist + np.array([0.0, 0.0, 0.01]), 0.05, WHITE),
        (
            paddle + np.array([0.05 * end, 0, 0]),
            paddle + np.array([0.05 * end, 0, 0.03]),
            0.12,
            (40, 30, 170),
        ),
    ]


def _draw_limbs(frame: Frame, phone: Phone, limbs: list[Limb]) -> None:
    for one, other, thickness, colour in limbs:
        ends = np.round(16 * phone.pixels([one, other])).astype(int).tolist()
        cv2.line(frame, *ends, colour, max(1, round(thickness * phone.scale(one))), cv2.LINE_AA, 4)


def _draw_ball(frame: Frame, phone: Phone, positions: list[Array]) -> None:
    """Smear a ball that is lit from above over the positions that it had during the exposure."""
    centres = phone.pixels(positions)
    radius = RADIUS_M * phone.scale(positions[0])
    low = np.clip(centres.min(axis=0) - radius - 3, 0, (1920, 1080)).astype(int)
    high = np.clip(centres.max(axis=0) + radius + 3, 0, (1920, 1080)).astype(int)
    v, u = np.mgrid[low[1] : high[1], low[0] : high[0]]
    down = v - centres[:, 1, None, None]
    covers = np.clip(0.5 + (radius - np.hypot(u - centres[:, 0, None, None], down)) / 1.6, 0.0, 1.0)
    light = (covers * (0.9 - 0.1 * down / radius)).mean(axis=0)[:, :, None]
    patch = frame[low[1] : high[1], low[0] : high[0]]
    patch[:] = np.clip(light * BALL_BGR + (1.0 - covers.mean(axis=0)[:, :, None]) * patch, 0, 255)
