"""The tabs that are made of Gradio's components."""
