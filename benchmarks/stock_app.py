"""The baseline for `page`: SAM 2.1 in a plain Gradio app, with the picture encoded beforehand.

`python -m benchmarks.stock_app PICTURE` prints its address and the seconds that one encoding takes.
"""

import statistics
import sys
import time

import gradio as gr
import numpy as np
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

from model_zoo import catalog
from model_zoo.arrays import Image as Pixels
from model_zoo.runtime import weights


def serve(path: str) -> None:
    folder = weights.fetch(catalog.default_source("segmenter", "cpu"))
    model, processor = Sam2Model.from_pretrained(folder).eval(), Sam2Processor.from_pretrained(folder)
    picture = np.array(Image.open(path).convert("RGB"))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        inputs = processor(images=picture, return_tensors="pt")
        with torch.inference_mode():
            embeddings = model.get_image_embeddings(inputs["pixel_values"])
        seconds.append(time.perf_counter() - start)

    def on_click(event: gr.SelectData) -> Pixels:
        sizes = inputs["original_sizes"]
        prompt = processor(
            input_points=[[[event.index]]], input_labels=[[[1]]], original_sizes=sizes, return_tensors="pt"
        )
        with torch.inference_mode():
            found = model(
                input_points=prompt["input_points"], input_labels=prompt["input_labels"], image_embeddings=embeddings
            )
        best = found.pred_masks[:, :, [int(found.iou_scores.argmax())]]
        mask = processor.post_process_masks(best, sizes)[0][0, 0].numpy()
        overlay = picture.copy()
        overlay[mask] = overlay[mask] // 2 + np.array([40, 90, 115], np.uint8)
        return overlay

    with gr.Blocks(analytics_enabled=False) as page:
        image = gr.Image(picture, interactive=False, height=480, elem_id="picture")
        image.select(on_click, None, image)
    fonts = {"font": [gr.themes.Font("sans-serif")], "font_mono": [gr.themes.Font("monospace")]}
    page.launch(prevent_thread_lock=True, quiet=True, ssr_mode=False, theme=gr.themes.Base(**fonts))
    print(page.local_url, statistics.median(seconds), flush=True)
    page.block_thread()


if __name__ == "__main__":
    serve(sys.argv[1])
