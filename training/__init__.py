"""Commands that train and score the weights in assets/weights. They run without gradio."""
