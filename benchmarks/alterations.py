"""Simulated masks, glasses, cards and poor cameras. docs/data.md describes each."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

SUPERSAMPLING = 4


class Portrait(NamedTuple):
    """An RGB photo and its eye centres, as x + yj in pixels."""

    image: Image.Image
    left: complex
    right: complex

    @property
    def middle(self) -> complex:
        return (self.left + self.right) / 2

    @property
    def eye_distance(self) -> float:
        return float(abs(self.right - self.left))

    def with_eye_distance(self, pixels: float) -> Image.Image:
        return _resized(self.image, pixels / self.eye_distance)


class Shape(NamedTuple):
    """A line, or with no width a filled polygon, in eye distances from between the eyes."""

    points: ArrayLike
    colour: str
    width: float = 0


def mask(portrait: Portrait) -> Image.Image:
    half = np.array([0.3 + 0.36j, 1.05 + 0.45j, 0.9 + 1.4j, 0.4 + 1.9j])
    cloth = Shape(np.r_[0.26j, half, -half[::-1].conj()], "#96bedc")
    pleat = np.array([-0.88, 0.06j, 0.88])
    pleats = [Shape(pleat + 1j * y, "#78a0c3", 0.03) for y in (0.75, 1.05, 1.35)]
    return _drawn_on(portrait, [cloth, *pleats])


def glasses(portrait: Portrait) -> Image.Image:
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 60))
    x, y = (np.copysign(abs(part) ** 0.6, part) for part in (circle.real, circle.imag))
    rim, arm = 0.52 + 0.41 * x + 1j * (0.04 + 0.29 * y), np.array([0.92 - 0.08j, 1.12 - 0.1j])
    bridge = np.array([-0.12, 0.12]) - 0.06j
    lines = rim, arm, rim - 1.04, -arm.conj(), bridge
    return _drawn_on(portrait, [Shape(line, "#0f0f0f", 0.07) for line in lines])


def wired_glass(portrait: Portrait) -> Image.Image:
    clear = np.array(portrait.image)
    wired = clear.copy()
    for offset in 0, 1:
        for wires in np.s_[offset::40], np.s_[:, offset::40]:
            wired[wires] = 0.55 * clear[wires]
    return Image.fromarray(wired)


def id_card(portrait: Portrait) -> Image.Image:
    """Print the head twice, in grey, on a card of 300 dpi with wavy lines all over."""
    corners = portrait.middle + portrait.eye_distance * np.array([-1.6 - 1.8j, 1.6 + 2.3j])
    head = portrait.image.crop(_box(corners)).convert("L")
    head = head.resize((300, 384), Image.Resampling.LANCZOS).convert("RGB")
    card, blank = (Image.new("RGB", size, "#e1e8e1") for size in ((1011, 638), head.size))
    for fading, size, corner in (0.2, head.size, (40, 150)), (0.6, (135, 173), (830, 400)):
        card.paste(Image.blend(head, blank, fading).resize(size), corner)
    pen, x = ImageDraw.Draw(card, "RGBA"), np.arange(0, card.width + 1, 3)
    wave = 12j * np.sin(x / 22)
    for y in range(-20, 660, 14):
        pen.line(_flat(x + 1j * y - wave), "#3c6e8246")
        pen.line(_flat(x + 1j * y + wave), "#3c6e8246")
    return card


def watermark(portrait: Portrait) -> Image.Image:
    """Repeat one pale word in slanted rows, at the same place in every photo."""
    width, height = portrait.image.size
    side = width + height
    text = Image.new("L", (side, side))
    rows = "\n".join(["SAMPLE  " * (side // 150)] * (side // 60))
    ImageDraw.Draw(text).text((0, 0), rows, 90, ImageFont.load_default(44), spacing=24)
    slanted = text.rotate(25, Image.Resampling.BILINEAR)
    opacity = slanted.crop((height // 2, width // 2, height // 2 + width, width // 2 + height))
    return Image.composite(Image.new("RGB", opacity.size, "white"), portrait.image, opacity)


def night(portrait: Portrait) -> Image.Image:
    """Imitate a night camera by the red channel: small, pale, noisy and much compressed."""
    red = np.divide(portrait.with_eye_distance(35).getchannel("R"), 255)
    noisy = np.random.default_rng(0).normal(255 * red**0.6, 12).clip(0, 255)
    file = BytesIO()
    denoised = Image.fromarray(np.uint8(noisy)).filter(ImageFilter.MedianFilter(3))
    denoised.save(file, "JPEG", quality=30)
    return Image.open(file).convert("RGB")


def shadow(portrait: Portrait, mode: str = "L") -> Image.Image:
    """Leave one half of the face in deep shadow, and the whole picture dim, noisy and in `mode`."""
    levels = np.asarray(portrait.image.convert(mode), float)
    across = (np.arange(levels.shape[1]) - portrait.middle.real) / portrait.eye_distance
    light = 0.02 + 0.25 / (1 + np.exp(across / 0.15))
    lit = levels * (light if mode == "L" else light[:, None])
    noisy = np.random.default_rng(int(levels.sum())).normal(lit, 1).clip(0, 255)
    return Image.fromarray(np.uint8(noisy.round())).convert("RGB")


def sensor(
    grey: Image.Image, zoom: float, gain: float, pixels: float, columns: float = 0
) -> Image.Image:
    """Shrink and dim the photo, and add the same offsets as ever to its pixels and columns."""
    levels, rng = gain * np.asarray(_resized(grey, zoom)), np.random.default_rng(0)
    pattern = rng.normal(0, pixels, levels.shape) + rng.normal(0, columns, levels.shape[1])
    return Image.fromarray(np.uint8((levels + pattern).round().clip(0, 255)))


def far(portrait: Portrait) -> Image.Image:
    """Set the photo, at 15 pixels between the eyes, in a 1080p frame made of its own corner."""
    frame = portrait.image.crop((0, 0, 160, 90)).resize((1920, 1080))
    frame.paste(portrait.with_eye_distance(15), (640, 360))
    return frame


ALTERATIONS: dict[str, Callable[[Portrait], Image.Image]] = {
    "mask": mask,
    "glasses": glasses,
    "wired-glass": wired_glass,
    "id-card": id_card,
    "watermark": watermark,
    "night": night,
    "far": far,
    "blurred": lambda face: face.image.filter(ImageFilter.GaussianBlur(face.eye_distance / 20)),
    "stretched": lambda face: _resized(face.image, (4 / 3, 1)),
    "mirrored": lambda face: ImageOps.mirror(face.image),
    "sideways": lambda face: face.image.transpose(Image.Transpose.ROTATE_90),
}


def _drawn_on(portrait: Portrait, shapes: Sequence[Shape]) -> Image.Image:
    """Return the photo under the shapes. Pillow draws hard edges, so they are drawn enlarged."""
    box = _box(portrait.middle + portrait.eye_distance * np.array([-2.5 - 2.5j, 2.5 + 2.5j]))
    left, top, right, bottom = box
    layer = Image.new("RGBA", (SUPERSAMPLING * (right - left), SUPERSAMPLING * (bottom - top)))
    origin = SUPERSAMPLING * (portrait.middle - complex(left, top))
    unit = SUPERSAMPLING * (portrait.right - portrait.left)
    pen = ImageDraw.Draw(layer)
    for points, colour, width in shapes:
        pixels = _flat(origin + unit * np.asarray(points))
        if width:
            pen.line(pixels, colour, round(width * abs(unit)), "curve")
        else:
            pen.polygon(pixels, colour)
    image, layer = portrait.image.copy(), layer.reduce(SUPERSAMPLING)
    image.paste(layer, box, layer)
    return image


def _resized(image: Image.Image, factors: ArrayLike) -> Image.Image:
    width, height = map(round, np.multiply(image.size, factors))
    return image.resize((width, height), Image.Resampling.LANCZOS)


def _flat(points: ArrayLike) -> list[float]:
    """Return complex points as x, y, x, y and so on."""
    return np.asarray(points, complex).view(float).tolist()


def _box(corners: ArrayLike) -> tuple[int, ...]:
    return tuple(map(round, _flat(corners)))
