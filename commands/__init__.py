"""The commands for folders. They need no server, and never import gradio."""
