"""The vision: torch, NumPy and Pillow in and out. Nothing here imports gradio."""
