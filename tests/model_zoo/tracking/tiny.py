"""A SAM 2.1 video checkpoint with random weights, small enough to run thousands of frames."""

import torch
from transformers import Sam2VideoModel

from benchmarks.gpu_check.networks import MINIATURE_SIDE, miniature_sam

SIDE = MINIATURE_SIDE


def write_tiny(folder):
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = Sam2VideoModel(miniature_sam())
        # The usual small and zero weights would hide a term that is left out.
        for name, parameter in model.named_parameters():
            if "norm" not in name:
                parameter.normal_(std=parameter[0].numel() ** -0.5 if parameter.ndim > 1 else 0.2)
        model.memory_temporal_positional_encoding.normal_()
        # Published checkpoints hold this tensor twice.
        model.shared_image_embedding.load_state_dict(model.prompt_encoder.shared_embedding.state_dict())
        model.mask_decoder.pred_obj_score_head.proj_out.bias.fill_(5)
    model.save_pretrained(folder)
    return folder
