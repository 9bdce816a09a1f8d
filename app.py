"""Start the web app, on your own machine or as a Hugging Face Space."""

from counting.web.app import serve

if __name__ == "__main__":
    serve()
