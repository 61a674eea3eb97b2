"""The page's plumbing: what a tab declares, the messages, and their way through Gradio."""
