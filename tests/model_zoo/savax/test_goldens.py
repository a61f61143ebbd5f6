import numpy as np
import pytest
import torch
from torch import nn

from model_zoo.savax import checkpoint, sampler
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.records import TrueStep, Truth
from model_zoo.savax.training import objective
from tests.model_zoo.cards import DEVICES
from tests.model_zoo.savax import goldens

pytestmark = pytest.mark.usefixtures("float32")

EGO = [goldens.z(f"input.ego.{pair}", (rows, 512)).astype(np.float32) for pair, rows in enumerate((25, 12))]
EXO = [goldens.z(f"input.exo.{pair}", (rows, 512)).astype(np.float32) for pair, rows in enumerate((15, 21))]
TRUTHS = [
    Truth(
        5.0,
        (TrueStep(0, 1.5, "w5 w17 w230"), TrueStep(1.5, 3.2, "w8 x w9 w41 w3", True), TrueStep(3.4, 5, "W77, w12.")),
        True,
    ),
    Truth(2.4, (TrueStep(0.2, 1, "w1 w2 w3 w4"), TrueStep(1, 2.3, "w600")), False),
]
EGOME_STEP_COUNTS = np.repeat(range(2, 16), [40, 2965, 2922, 1617, 1107, 472, 233, 100, 57, 20, 17, 2, 0, 2])
LOSS_NAMES = {
    "class": "ce",
    "giou": "giou",
    "box": "bbox",
    "count": "counter",
    "caption": "caption",
    "step_error": "mimic_fine",
    "video_error": "mimic_overall",
    "selection_entropy": "selent",
    "vicreg": "vicreg",
    "view_entropy": "view_entropy",
    "dictionary": "viewdict_div",
}


@pytest.fixture(scope="module")
def golden():
    with np.load(goldens.FOLDER / "golden.npz") as file:
        return dict(file)


@pytest.fixture(scope="module", params=DEVICES)
def device(request):
    return torch.device(request.param)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, device):
    folder = goldens.write_authors(tmp_path_factory.mktemp("authors"), goldens.state_dict())
    found = checkpoint.read(folder)
    found.network.to(device)
    yield found
    (folder / "model-best.pth").unlink()


def network_for(loaded, variant):
    """The reference's own behaviour, or that with only the erasure put right."""
    loaded.network.settings = loaded.card.settings.model_copy(
        update={"erased_levels": False} if variant == "corrected" else {}
    )
    return loaded.network.eval()


def close(ours, theirs):
    np.testing.assert_allclose(ours.detach().cpu().numpy().reshape(theirs.shape), theirs, atol=1e-4, rtol=1e-5)


@torch.no_grad()
def test_every_stage_agrees(loaded, golden, device):
    network, seen = network_for(loaded, "corrected"), {}
    parts = {"fused": network.fuser, "levels": network.pyramid}
    parts |= {"first": network.transformer.encoder[0], "last": network.transformer.encoder[1]}
    hooks = [
        part.register_forward_hook(
            lambda _, inputs, output, name=name: seen.update({name: output, f"{name} in": inputs})
        )
        for name, part in parts.items()
    ]
    output = network(EGO, EXO)
    for hook in hooks:
        hook.remove()
    front = output.encoded
    for view, sample, kept in zip(("exo", "ego"), front.samples, (front.exo, front.ego), strict=True):
        close(sample.scores, golden[f"front/score_{view}"][:, : sample.scores.shape[1]])
        assert kept.index.tolist() == golden[f"front/index_{view}"].tolist()
        close(kept.padded(22).rows, golden[f"front/view_{view}"])
    fused, levels = seen["fused"], seen["levels"]
    assert fused.index[fused.valid].tolist() == golden["front/index_fused"][golden["front/fused_valid"]].tolist()
    assert levels.sizes == golden["front/level_lengths"].tolist()
    assert levels.valid.tolist() == golden["front/pyramid_valid"].tolist()
    for name, ours in {
        "front/fused": fused.rows,
        "front/pyramid": levels.rows,
        "front/valid_ratio": levels.lengths / torch.tensor(levels.sizes, device=device),
        "front/time": levels.times,
        "front/time_sincos": network.pyramid.waves(torch.tensor(golden["front/time"], device=device)),
        "corrected/encoder_in": seen["first in"][0],
        "corrected/memory": seen["last"],
        "corrected/decoder": output.queries,
    }.items():
        close(ours, golden[name])
    ids, scores = network.captioner.write(output.queries[-1].flatten(0, 1))
    assert ids.view(2, 20, 30).tolist() == golden["corrected/caption_tokens"].tolist()
    close(scores, golden["corrected/caption_logprob"])


@pytest.mark.parametrize("variant", ["corrected", "as_released"])
@torch.no_grad()
def test_the_heads_agree(loaded, golden, variant):
    output = network_for(loaded, variant)(EGO, EXO)
    close(output.is_step, golden[f"{variant}/class_logit"])
    close(output.boxes, golden[f"{variant}/box"])
    close(output.counts, golden[f"{variant}/count_logit"])
    close(output.step_correct, golden[f"{variant}/step_logit"])
    close(output.video_correct, golden[f"{variant}/overall_logit"])


@pytest.mark.parametrize("variant", ["corrected", "as_released"])
@torch.no_grad()
def test_the_matches_and_every_loss_agree(loaded, golden, variant, device, monkeypatch):
    network = network_for(loaded, variant).train()
    for module in network.modules():
        if isinstance(module, nn.Dropout | nn.MultiheadAttention | nn.LSTM):
            module.eval()
    monkeypatch.setattr(sampler, "gumbel_noise", torch.zeros_like)
    # The reference divides by the size of this very batch.
    monkeypatch.setattr(objective, "PAPER_BATCH", 2)
    targets = objective.Targets.of(TRUTHS, Vocabulary(loaded.card.vocabulary), 20, device)

    _, videos, queries, steps = objective.match(network(EGO, EXO), targets)
    for layer, ours in enumerate(torch.stack([videos, queries, steps - 3 * videos], 2).tolist()):
        assert sorted(ours) == sorted(golden[f"{variant}/train/match_{layer}"].tolist())
    losses = objective.Objective(network, EGOME_STEP_COUNTS)(EGO, EXO, targets)
    for name, theirs in LOSS_NAMES.items():
        ends = ("_0", "") if losses[name].ndim else ("",)
        close(losses[name], np.array([golden[f"{variant}/train/loss_{theirs}{end}"] for end in ends]))
    close(
        sum(weight * losses[name].sum() for name, weight in objective.WEIGHTS.items()), golden[f"{variant}/train/total"]
    )
