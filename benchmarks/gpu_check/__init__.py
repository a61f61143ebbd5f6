"""`make gpu-check`: runs every model on a GPU, with synthetic weights, and compares it with the CPU."""
