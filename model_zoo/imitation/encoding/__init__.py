"""Turns a video into `Features`. `video_encoder` is the way in."""
