"""The page and the HTTP API. Nothing outside this package imports Gradio."""
