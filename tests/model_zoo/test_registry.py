"""Only the registry knows the models by name, and a second implementation of each interface fits in."""

import ast
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from app.formats import png
from app.workflows.propagate import single_video
from model_zoo import checks, load_matcher, load_segmenter, load_tracker, sam
from model_zoo.describer import views, vocabulary
from model_zoo.describer.siglip import NounDescriber
from model_zoo.encoders import PatchEncoder, RegionEncoder, SamEncoder
from model_zoo.kinds import Kind
from model_zoo.registry import DETECTORS, MATCHERS, PATCH_ENCODERS, TRACKERS
from model_zoo.sam.encoder import Features, normalize, resize
from model_zoo.tracking import Track, TrackedMask, Tracker
from tests.media_files import write_picture
from tests.model_zoo.tracking.tiny import SIDE, write_tiny
from tests.plugins import EGO, EXO, IN_EGO, IN_EXO

ROOT = Path(__file__).parents[2]
NAMES = {*MATCHERS.added, *DETECTORS.added}
NAMING = (
    "model_zoo/registry.py",
    "model_zoo/catalog.py",
    "app/project/migrations/",
    "app/workflows/exporting/__init__.py",  # A file format has a model's name.
)
FOLDER_OF_A_TRAINING = re.compile(r'set_up\(workspace, "\w+"')


def names_in(code):
    """Return the models' names that stand alone as strings. Sentences that mention one are for people."""
    constants = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
    return {text.strip(" (%").lower() for text in constants if isinstance(text, str)} & NAMES


def test_no_other_code_tests_a_models_name():
    assert names_in("if name == 'savax' or name.startswith('ObjectRelator ('): ...") == {"savax", "objectrelator"}
    found = {}
    for path in (path for top in ("app", "crossview", "model_zoo") for path in (ROOT / top).rglob("*.*")):
        place = path.relative_to(ROOT).as_posix()
        if path.suffix == ".py" and not place.startswith(NAMING):
            code = FOLDER_OF_A_TRAINING.sub("set_up(workspace", path.read_text(encoding="utf-8"))
            found[place] = {name for name in names_in(code) if name not in place}
        elif path.suffix in (".js", ".html"):
            found[place] = set(re.findall("|".join(NAMES), path.read_text(encoding="utf-8")))
    assert len(found) > 100 and not {place: names for place, names in found.items() if names}


@pytest.fixture(scope="module")
def tiny_sam(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("sam"))


def add(monkeypatch, family, model, folder):
    """Register a kind that knows its weights by their folder."""
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    kind = Kind("new", "New", lambda spec: model, family.default.role, lambda source: Path(source) == folder)
    monkeypatch.setitem(family.added, kind.name, kind)
    return str(folder)


class ColourTrack(Track):
    def teach(self, frame, mask):
        self.colour = frame[mask].mean(0)

    def replay(self, frame, mask):
        pass

    def step(self, frame):
        return TrackedMask(40 - np.linalg.norm(frame - self.colour, axis=2), frame.shape[:2], 0.9, False)


class ColourTracker(Tracker):
    name = "colour"

    def _encode(self, image):
        return image.astype(np.float32)

    def _new_track(self):
        return ColourTrack()


def test_another_tracker(monkeypatch, tmp_path):
    weights = add(monkeypatch, TRACKERS, ColourTracker(), tmp_path / "weights")
    for frame in range(3):
        write_picture(tmp_path / f"frames/{frame}.png", np.roll(EGO, 9 * frame, 1))
    png.write_mask(tmp_path / "first.png", IN_EGO)
    assert "tracked by colour" in single_video.track(
        tmp_path / "frames", tmp_path / "first.png", tmp_path / "out", weights
    )
    (last,) = png.read_masks(max((tmp_path / "out").glob("*.png"))).values()
    assert (last == np.roll(IN_EGO, 18, 1)).all()


class MeanColours(PatchEncoder):
    patch, width = 2, 3

    def tokens(self, images):
        grids = np.stack([cv2.resize(image, None, fx=0.5, fy=0.5).reshape(-1, 3) for image in images]) / np.float32(255)
        return np.concatenate([grids.mean(1, keepdims=True), grids], 1)


def test_another_patch_encoder(monkeypatch, tmp_path, tiny_sam):
    weights = add(monkeypatch, PATCH_ENCODERS, MeanColours(), tmp_path / "weights")
    matcher = load_matcher(checkpoint=weights, device="cpu", segmenter=load_segmenter(tiny_sam, "cpu"))
    heat = cv2.resize(matcher.heat_map(EGO, IN_EGO, EXO), IN_EXO.shape[::-1])
    assert IN_EXO.flat[heat.argmax()] and matcher.match(EGO, IN_EGO, EXO).candidates
    assert weights in matcher.name and checks.role_of(weights) == "features"


class StockEncoder(SamEncoder):
    """transformers' own forward pass."""

    def __init__(self, model):
        self.model, self.calls = model, 0

    def batch(self, images, size=None):
        size = size or SIDE
        return [self.encode(image, *((size, size) if isinstance(size, int) else size)) for image in images]

    @torch.no_grad()
    def encode(self, image, width, height):
        self.calls += 1
        pixels, decoder = normalize(resize(image, width, height)[None], torch.zeros(1)), self.model.mask_decoder
        fine, middle, coarse = self.model.vision_encoder(pixels).fpn_hidden_states
        return Features(
            *(each[0].permute(1, 2, 0) for each in (decoder.conv_s0(fine), decoder.conv_s1(middle), coarse))
        )


def test_another_runtime_for_sam_serves_clicks_and_tracking(monkeypatch, tiny_sam):
    def answers(segmenter):
        tracker = load_tracker(tiny_sam, "cpu")
        return segmenter.click(EGO, (20, 20))[0].score, tracker.start(EGO, IN_EGO).step(tracker.encode(EXO)).logits

    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    score, logits = answers(ours := load_segmenter(tiny_sam, "cpu"))
    other = sam.Segmenter(ours.model, ours.name, StockEncoder(ours.model))
    monkeypatch.setattr(sam, "load", lambda *_: other)
    other_score, other_logits = answers(other)
    assert other.encoder.calls > 1 and other_score == pytest.approx(score, abs=1e-3)
    np.testing.assert_allclose(other_logits, logits, atol=1e-2)


class MeanColour(RegionEncoder):
    side = 16

    def embed(self, picture, inside):
        colour = picture[inside > 127].mean(0, dtype=np.float32)
        return colour / np.linalg.norm(colour)


def test_another_region_encoder():
    captions = torch.zeros(len(vocabulary.CAPTIONS), 3)
    captions[[0, 1]] = torch.tensor([[50.0, 0, 0], [0, 0, 50]])
    describer = NounDescriber(MeanColour(), captions, "colour", [views.CLOSE])
    names = [describer.describe(picture, IN_EGO).name for picture in (EGO, EGO[..., ::-1].copy())]
    assert all(name.endswith(noun) for name, noun in zip(names, vocabulary.NOUNS, strict=False))
