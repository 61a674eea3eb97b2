import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from pipelines import limits
from pipelines.errors import LabError
from pipelines.images import pictures
from pipelines.images.pictures import open_picture


def pixels(path):
    return np.asarray(open_picture(path).rgb(None)).astype(int)


def png(width, height, depth, colour, rows=b"", transparent=None):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, 0))
    key = chunk(b"tRNS", transparent) if transparent else b""
    return b"\x89PNG\r\n\x1a\n" + header + key + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("kind", "tolerance"),
    [("PNG", 0), ("BMP", 0), ("TIFF", 0), ("JPEG", 4), ("WEBP", 6), ("AVIF", 5), ("GIF", 12), ("HEIF", 6)],
)
def test_every_format_under_a_wrong_extension(saved, blotches, kind, tolerance):
    pillow_heif.register_heif_opener()
    clean = blotches(0, (96, 64))
    assert np.abs(pixels(saved(clean, "Фото 1.TXT", format=kind, quality=95)) - clean).mean() <= tolerance


UNDO = {
    1: None,
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


@pytest.mark.parametrize("kind", ["jpg", "png", "tiff", "webp"])
@pytest.mark.parametrize("orientation", UNDO)
def test_exif_rotation_is_applied_once_and_stripped(saved, blotches, orientation, kind):
    upright, exif = blotches(1, (96, 64)), Image.Exif()
    exif[0x0112], exif[0x010F] = orientation, "A camera"
    stored = upright.transpose(Image.Transpose[UNDO[orientation]]) if UNDO[orientation] else upright
    path = saved(stored, f"turned.{kind}", exif=exif, **({} if kind == "tiff" else {"quality": 98}))
    picture = open_picture(path)
    assert picture.size == pictures.check(path) == (96, 64)
    assert np.abs(pixels(path) - upright).mean() < 5
    assert pictures.decode(path, 48).size == (48, 32)
    assert not picture.rgb().getexif()


@pytest.mark.parametrize(
    ("mode", "name"),
    [("L", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("1", "a.png"), ("CMYK", "a.tif"), ("RGBA", "a.png")],
)
def test_modes(saved, blotches, mode, name):
    image = blotches(2).convert(mode)
    assert (pixels(saved(image, name)) == image.convert("RGB")).all()


def test_transparency_lies_over_white(saved):
    image = Image.fromarray(np.array([[[255, 0, 0, 0], [0, 0, 0, 128], [0, 0, 255, 255]]], np.uint8))
    assert pixels(saved(image)).tolist() == [[[255, 255, 255], [127, 127, 127], [0, 0, 255]]]


@pytest.mark.parametrize(
    "data",
    [
        png(2, 1, 16, 0, b"\0\x12\x34\0\0", b"\x12\x34"),
        png(2, 1, 4, 0, b"\0\x30", b"\0\x03"),
        png(2, 1, 16, 2, b"\0" + b"\x12\x34" * 3 + b"\0" * 6, b"\x12\x34" * 3),
    ],
)
def test_a_transparent_colour_at_any_depth(saved, data):
    assert pixels(saved(data)).tolist() == [[[255] * 3, [0] * 3]]


@pytest.mark.parametrize("brightest", [255, 40])
@pytest.mark.parametrize(
    ("widen", "name"),
    [(lambda v: v.astype(np.uint16) * 257, "a.png"), (lambda v: (v / 255).astype(np.float32), "a.tif")],
)
def test_deep_grey_equals_its_eight_bit_twin(saved, widen, name, brightest):
    values = np.linspace(0, brightest, 64).astype(np.uint8).reshape(8, 8)
    assert (pixels(saved(Image.fromarray(widen(values)), name))[..., 0] == values).all()


def test_sensor_data_in_a_narrow_range_is_stretched(saved):
    assert pixels(saved(Image.fromarray(np.array([[300, 400, 700]], np.uint16))))[0, :, 0].tolist() == [0, 64, 255]


def test_icc_profile_is_applied(saved):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tXYZ").replace(b"gXYZ", b"rXYZ").replace(b"tXYZ", b"gXYZ")
    assert np.abs(pixels(saved(Image.new("RGB", (2, 2), "red"), icc_profile=swapped))[0, 0] - [0, 255, 0]).max() <= 2


def test_an_animation_gives_its_first_frame(saved):
    path = saved(
        Image.new("RGB", (1, 1), "red"), "a.gif", save_all=True, append_images=[Image.new("RGB", (1, 1), "blue")]
    )
    assert pixels(path).tolist() == [[[255, 0, 0]]]


def test_a_large_picture_is_kept_at_the_working_size(saved, blotches):
    picture = open_picture(saved(blotches(0, (4000, 20)), "wide.jpg"))
    assert (picture.size, picture.rgb().size, picture.rgb(None).size) == (
        (4000, 20),
        (limits.WORKING_SIDE, 8),
        (4000, 20),
    )


@pytest.mark.parametrize("read", [open_picture, pictures.check])
@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "gif", "bmp"])
def test_a_file_cut_short(saved, blotches, kind, read):
    whole = saved(blotches(3, (300, 200)), f"a.{kind}").read_bytes()
    with pytest.raises(LabError, match="cut short"):
        read(saved(whole[: len(whole) // 2], f"b.{kind}"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a readable"),
        (b"<svg/>", "not a readable"),
        (png(12_000, 11_000, 8, 0), "120 megapixels"),
        (png(50_000, 50_000, 8, 0), "120 megapixels"),
    ],
)
def test_refusals(saved, data, cause):
    with pytest.raises(LabError, match=cause):
        open_picture(saved(data))


def test_too_many_bytes(saved):
    with (path := saved(b"")).open("wb") as file:
        file.truncate(limits.PICTURE_BYTES + 1)
    with pytest.raises(LabError, match="100 MB"):
        open_picture(path)


def test_nan(saved):
    with pytest.raises(LabError, match="NaN"):
        open_picture(saved(Image.fromarray(np.array([[0, np.nan]], np.float32)), "a.tif"))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_without_its_end_marker_opens_unless_it_lacks_rows(saved, blotches, options):
    whole = saved(blotches(4, (400, 160)), "whole.jpg", **options)
    data = whole.read_bytes()
    assert (pixels(saved(data[:-2], "a.jpg")) == pixels(whole)).all()
    assert pictures.check(saved(data[:-2], "a.jpg")) == (400, 160)
    last_restart = [data.rfind(b"\xff\xd0")] if "restart_marker_rows" in options else []
    for end in [len(data) // 4, *last_restart, *([] if "progressive" in options else [len(data) - 60])]:
        with pytest.raises(LabError, match="cut short"):
            open_picture(saved(data[:end], "b.jpg"))


BARS = np.array([[255, 255, 255], [200, 30, 30], [30, 160, 60], [118, 118, 118]])
# From linear sRGB, as ITU-R BT.2087 and the CSS Color specification print them.
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])


def pq(light):
    power = (light @ TO_BT2020.T * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(light):
    shown = light @ TO_BT2020.T * 0.203
    scene = shown * (shown @ [0.2627, 0.678, 0.0593])[:, None] ** (-1 / 6)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log(np.abs(12 * scene - 0.28467)) + 0.55991)


def display_p3(light):
    return 1.055 * (light @ TO_P3.T) ** (1 / 2.4) - 0.055


def bars(encode):
    signal = encode(((BARS / 255 + 0.055) / 1.055) ** 2.4)
    return np.tile(signal.clip(0, 1).repeat(32, 0), (32, 1, 1))


@pytest.mark.parametrize(("encode", "primaries", "transfer"), [(pq, 9, 16), (hlg, 9, 18), (display_p3, 12, 13)])
def test_heif_colours_named_by_code_points(tmp_path, encode, primaries, transfer):
    samples = np.rint(bars(encode) * 65535).astype(np.uint16)
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    heif = pillow_heif.from_bytes("RGB;16", (128, 32), samples.tobytes())
    heif.save(path := tmp_path / "bars.heic", quality=-1, chroma=444, full_range_flag=1, **codes)
    white, *others = pixels(path)[16, 16::32]
    assert white.min() > 240
    assert np.abs(others - BARS[1:]).max() <= 4


def test_avif_colours_named_by_code_points(saved):
    data = saved(Image.fromarray(np.rint(bars(display_p3) * 255).astype(np.uint8)), "a.avif", quality=100).read_bytes()
    tagged = data.replace(b"colrnclx\0\x01", b"colrnclx\0\x0c")
    assert np.abs(pixels(saved(tagged, "b.avif"))[16, 16::32] - BARS).max() <= 10  # untagged, 50 off


def test_a_clean_copy_is_upright_and_bare(saved, blotches):
    plain, exif = saved(blotches(0), "plain.jpg"), Image.Exif()
    assert pictures.clean_copy(plain) == (".jpg", plain.read_bytes())
    exif[0x0112], exif[0x010F] = 6, "A camera"
    suffix, data = pictures.clean_copy(saved(blotches(0), "turned.jpg", exif=exif))
    assert (suffix, Image.open(saved(data, "copy.jpg")).size, b"A camera" in data) == (".jpg", (32, 48), False)
