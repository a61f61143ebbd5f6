"""`reading.py READER FORMAT FOLDER OUT.npz` saves each mask that another tool finds, as `split|class|number`.

It runs in an environment of its own, since those tools ask for other versions of OpenCV than Crossview does.
"""

import sys
from pathlib import Path

import numpy as np


def by_supervision(format, folder):
    from supervision import DetectionDataset

    for split in ("train", "val"):
        images = str(folder / "images" / split)
        if format == "yolo":
            found = DetectionDataset.from_yolo(images, str(folder / "labels" / split), str(folder / "data.yaml"))
        else:
            labels = str(folder / f"annotations/instances_{split}.json")
            found = DetectionDataset.from_coco(images, labels, force_masks=True)
        for _, picture, detections in found:
            for mask, index in zip(detections.mask, detections.class_id, strict=True):
                assert mask.shape == picture.shape[:2]
                yield split, found.classes[index], mask


def by_datumaro(format, folder):
    from datumaro import AnnotationType, Dataset

    found = Dataset.import_from(str(folder), "yolo_ultralytics" if format == "yolo" else "coco_instances")
    found.transform("polygons_to_masks")
    names = found.categories()[AnnotationType.label]
    for item in found:
        assert item.media.data is not None
        merged = {}
        for each in (each for each in item.annotations if each.type == AnnotationType.mask):
            merged[each.id, each.label] = merged.get((each.id, each.label), False) | each.image.astype(bool)
        yield from ((item.subset, names[label].name, mask) for (_, label), mask in merged.items())


if __name__ == "__main__":
    reader, format, folder, out = sys.argv[1:]
    masks = {"supervision": by_supervision, "datumaro": by_datumaro}[reader](format, Path(folder))
    np.savez(out, **{f"{split}|{name}|{number}": mask for number, (split, name, mask) in enumerate(masks)})
