"""Every setting that reaches the whole process, with its reason.

Each is made only by the work that needs it, so that a notebook keeps its own.
"""

import atexit
import ctypes
import gc
import io
import os
import platform
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
"""From glibc's malloc.h."""


def before_torch() -> None:
    """The one setting that importing Crossview makes, as torch reads it when it is first imported."""
    # By default torch's threads spin while they wait for each other. On two cores, beside one busy program, an
    # encoding then takes 15 times as long.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def for_commands() -> None:
    # Importing the models' libraries makes a million lasting objects. Searching them for garbage takes over a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Pillow warns of pictures over 89 megapixels. Our readers have limits of their own.
    warnings.filterwarnings("ignore", r"Image size \(\d+ pixels\) exceeds limit")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks is escaped, as it already is on standard error.
        sys.stdout.reconfigure(errors="backslashreplace")


def for_serving() -> None:
    """Call it before Gradio is imported."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Each query lets go of the interpreter, and by default waits 5 ms to get it back from a busy job.
    sys.setswitchinterval(0.0005)


@cache
def for_pictures() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()  # Phones save HEIC.


def for_downloads() -> None:
    from huggingface_hub import constants

    # The environment is for the process that transfers the files. This one may have imported the client already.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    constants.HF_HUB_DISABLE_TELEMETRY = True


def for_models() -> None:
    import torch

    # From 2.13, torch hands some matrix products to Triton, which compiles with a C compiler that few users have.
    if native := getattr(torch.backends, "python_native", None):
        native.triton.enabled = False
    # cuDNN's attention, which torch prefers on the newest cards, plans each new shape afresh, and ours keep changing.
    torch.backends.cuda.enable_cudnn_sdp(False)
    if platform.libc_ver()[0] == "glibc":
        # Until it has freed a large block, and so raised its limits to these, it gives each layer's memory back to the
        # system. Having it zeroed again takes up to a third of an encoder's time.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def for_transformers() -> None:
    from transformers.utils import logging

    # We check what a checkpoint lacks, and show progress, ourselves.
    logging.set_verbosity_error()
    logging.disable_progress_bar()


def for_ray() -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"


def for_forking() -> None:
    import cv2

    cv2.setNumThreads(0)  # Its threads would not be there after a fork.


def use_cores(own: int, others: int) -> None:
    """Have torch use `own` cores for this thread's work, and `others` for threads that start later."""
    import torch

    torch.get_num_threads()  # A thread's first call to torch would overwrite its count.
    torch.set_num_threads(own)
    # That also set the count that later threads start with, which only another thread can put back.
    with ThreadPoolExecutor(1) as other:
        other.submit(torch.set_num_threads, others)


def freeze_heap() -> None:
    """Put all that is loaded out of the collector's reach, as a pass over it would hold an edit up."""
    gc.freeze()


def unfreeze_heap() -> None:
    """Let the collector free models that were frozen and have since been replaced."""
    gc.unfreeze()


def trim_heap() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # It keeps what each thread has freed.
