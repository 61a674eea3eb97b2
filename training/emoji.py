"""Render Noto Color Emoji: faces and people for the DCGAN, and the Fine-tune tab's example classes."""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import Image, ImageOps

from pipelines.images import pictures
from pipelines.uploads import archives

# Inclusive ranges of the code point with which an emoji's sequence starts.
FACES = (
    (0x1F600, 0x1F637), (0x1F641, 0x1F644), (0x1F910, 0x1F917), (0x1F920, 0x1F925), (0x1F927, 0x1F92F),
    (0x1F970, 0x1F976), (0x1F978, 0x1F97A), (0x1FAE0, 0x1FAE5),
)  # fmt: skip
PEOPLE = (
    (0x1F466, 0x1F469), (0x1F46E, 0x1F46E), (0x1F470, 0x1F478), (0x1F481, 0x1F482), (0x1F486, 0x1F487),
    (0x1F645, 0x1F647), (0x1F64B, 0x1F64B), (0x1F64D, 0x1F64E), (0x1F926, 0x1F926), (0x1F934, 0x1F937),
    (0x1F9D1, 0x1F9D5), (0x1F9D9, 0x1F9D9), (0x1F9DB, 0x1F9DB),
    (0x1F9DD, 0x1F9DD), (0x1F385, 0x1F385), (0x1F575, 0x1F575), (0x1FAC5, 0x1FAC5),
)  # fmt: skip
# A sequence with one of these shows a couple, a family or a whole figure, not a head and shoulders.
NOT_BUSTS = {0x2764, 0x1F91D, *range(0x1F466, 0x1F46A), 0x1F9D2, 0x1F9AF, 0x1F9BC, 0x1F9BD, 0x1FAEF, 0x1F430, 0x1FA70}
EXAMPLE_CLASSES = {
    "animals": ((0x1F400, 0x1F43C), (0x1F980, 0x1F994)),
    "faces": FACES,
    "food": ((0x1F345, 0x1F372), (0x1F950, 0x1F96F)),
    "vehicles": ((0x1F680, 0x1F688), (0x1F68A, 0x1F68E), (0x1F690, 0x1F6A2), (0x1F6A4, 0x1F6A4), (0x1F6F3, 0x1F6F6)),
}


def glyphs(font: TTFont, ranges: tuple[tuple[int, int], ...], sequences: bool) -> Iterator[tuple[str, Image.Image]]:
    names = font.getBestCmap()
    chosen = {names[code] for low, high in ranges for code in range(low, high + 1) if code in names}
    if sequences:
        unwanted = {names.get(code) for code in NOT_BUSTS}
        chosen |= {
            ligature.LigGlyph
            for lookup in font["GSUB"].table.LookupList.Lookup
            for table in lookup.SubTable
            for first, ligatures in getattr(table, "ligatures", {}).items()
            for ligature in ligatures
            if first in chosen and not unwanted & set(ligature.Component)
        }
    bitmaps = font["CBDT"].strikeData[0]
    for name in sorted(chosen & bitmaps.keys()):
        image = pictures.over_white(pictures.decode(io.BytesIO(bitmaps[name].imageData)))
        yield name, ImageOps.pad(image, (max(image.size),) * 2, color="white")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("font", type=Path, help="NotoColorEmoji.ttf")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    options = parser.parse_args()
    font = TTFont(options.font)
    (options.out / "emoji").mkdir(parents=True, exist_ok=True)
    for name, image in glyphs(font, FACES + PEOPLE, sequences=True):
        image.resize((64, 64), Image.Resampling.LANCZOS).save(options.out / "emoji" / f"{name}.png")
    files = []
    for label, ranges in EXAMPLE_CLASSES.items():
        for name, image in list(glyphs(font, ranges, sequences=False))[:40]:
            image.save(encoded := io.BytesIO(), "JPEG", quality=88)
            files.append((f"{label}/{name}.jpg", encoded.getvalue()))
    (options.out / "emoji-classes.zip").unlink(missing_ok=True)
    archives.bundle(options.out / "emoji-classes.zip", files)


if __name__ == "__main__":
    main()
