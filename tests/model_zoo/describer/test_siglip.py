import numpy as np
import pytest
import torch
from transformers import SiglipModel

from model_zoo import catalog, load_describer
from model_zoo.describer import siglip, vocabulary
from model_zoo.runtime import pretrained
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from tests.model_zoo.describer.tiny import write_siglip

DEFAULT = catalog.default_source("describer", "cpu")


@pytest.fixture(scope="module", params=["0", "1"], ids=["fastest", "float32"])
def describer(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROSSVIEW_FLOAT32", request.param)
        patch.setattr(siglip, "embed", lambda *_: pytest.fail("The shipped captions do not fit the list of nouns."))
        return load_describer(device="cpu")


def test_the_default_names_a_real_object(describer, basket):
    said = describer.describe(*basket)
    assert describer.name == DEFAULT
    assert "basket" in said.name and "basket" in said.sentence and said.sentence.endswith(".")


def test_it_names_what_the_mask_covers(describer):
    y, x = np.mgrid[:200, :200]
    disc = np.hypot(x - 100, y - 100) < 30
    ring = ~disc & (np.hypot(x - 100, y - 100) < 60)
    image = np.full((200, 200, 3), 220, np.uint8)
    image[disc], image[ring] = (220, 20, 20), (20, 60, 220)
    assert describer.describe(image, disc).name.startswith("red ")
    assert describer.describe(image, ring).name.startswith("blue ")


@pytest.mark.parametrize("pixels", [np.s_[0, 0], np.s_[[0, -1], [0, -1]]])
def test_stray_pixels_still_get_an_answer(describer, pixels):
    mask = np.zeros((3000, 4000), bool)
    mask[pixels] = True
    assert describer.describe(np.zeros((3000, 4000, 3), np.uint8), mask).name


def test_describing_and_loading_can_be_cancelled(describer, basket):
    for work in (lambda: describer.describe(255 - basket[0], basket[1]), lambda: load_describer(device="cpu")):
        answers = iter([False] * 5)
        with pytest.raises(Cancelled), urgency(Urgency.DESCRIBE, lambda answers=answers: next(answers, True)):
            work()


def test_the_shipped_captions_are_the_default_models(describer):
    model = pretrained.load(SiglipModel, DEFAULT, "SigLIP", torch.device("cpu"), torch.float32)
    fresh = siglip.embed(model.text_model, DEFAULT, [vocabulary.CAPTIONS[0], vocabulary.CAPTIONS[-1]])
    assert torch.cosine_similarity(fresh, describer._captions[[0, -1]]).min() > 0.999


@pytest.mark.soak
def test_the_gpus_siglip_has_shipped_captions_too(monkeypatch, tmp_path, basket):
    monkeypatch.setattr(siglip, "cached_assets_path", lambda _: tmp_path)
    monkeypatch.delattr(siglip, "embed")
    assert "basket" in load_describer(catalog.default_source("describer", "mps"), "cpu").describe(*basket).sentence


def test_other_weights_get_captions_of_their_own_once(tmp_path, monkeypatch, basket):
    monkeypatch.setattr(siglip, "cached_assets_path", lambda _: tmp_path)
    first, second = (load_describer(write_siglip(tmp_path / name), "cpu") for name in "ab")
    assert not torch.equal(first._captions, second._captions) and len(list(tmp_path.rglob("captions-*"))) == 2
    monkeypatch.delattr(siglip, "embed")
    assert load_describer(tmp_path / "a", "cpu").describe(*basket) == first.describe(*basket)
