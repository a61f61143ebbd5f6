"""What all models share: devices, weights, caches and scheduling."""
