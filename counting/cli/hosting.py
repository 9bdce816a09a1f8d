"""`counting serve` and `counting deploy`."""

from pathlib import Path

import click

from counting.cli.options import PATH, device_option


@click.command()
@click.option("--host", help="The address to listen on (default 127.0.0.1, or GRADIO_SERVER_NAME).")
@click.option("--port", type=click.IntRange(1, 65535), help="Default 7860, or GRADIO_SERVER_PORT.")
@device_option
def serve(host: str | None, port: int | None, device: str | None) -> None:
    """Start the web app and its HTTP API."""
    from counting.web.app import serve

    serve(host, port, device=device)


@click.command()
@click.argument("space", metavar="USER/NAME")
@click.option(
    "--hardware",
    help="Such as cpu-basic, or t4-small, which is billed. By default a new Space gets ZeroGPU.",
)
@click.option("--private", is_flag=True, help="Only you and your organisation can open it.")
@click.option(
    "--bucket",
    metavar="USER/NAME",
    help="A private storage bucket that keeps share links across restarts.",
)
@click.option(
    "--dry-run", type=PATH, metavar="DIR", help="Only stage the files, in this new folder."
)
def deploy(
    space: str, hardware: str | None, private: bool, bucket: str | None, dry_run: Path | None
) -> None:
    """Publish the app as a Hugging Face Space."""
    from counting.workflows import deploy as deploying

    if dry_run:
        deploying.stage(dry_run)
        click.echo(f"Staged in {dry_run}. Nothing was uploaded.")
    else:
        click.echo("Uploading, then waiting for the Space to build...", err=True)
        click.echo(deploying.deploy(space, hardware, private, bucket))
