"""Embeds the captions of actions.txt, so that they can be shipped."""

import numpy as np
import torch

from model_zoo import catalog
from model_zoo.describer import actions, siglip

if __name__ == "__main__":
    model, captions = siglip.whole(catalog.STEP_NAMER), [action.caption for action in actions.vocabulary()]
    text_model = siglip.text_half(model, catalog.STEP_NAMER, torch.device("cpu"))
    np.savez_compressed(
        actions.SHIPPED,
        captions=captions,
        vectors=siglip.embed(text_model, catalog.STEP_NAMER, captions).half().numpy(),
        scale=np.float32(model.logit_scale.exp().item()),
        bias=model.logit_bias.item(),
    )
