"""Put the app together and serve it."""

import os
import signal
import threading
import time
from pathlib import Path

# Before torch, as ZeroGPU requires. Anywhere else it does nothing.
import spaces

# isort: split
import gradio as gr
from platformdirs import user_data_path
from starlette.middleware import Middleware

from counting.core.backbones import DEFAULT_BACKBONE
from counting.core.errors import CountingError
from counting.counter import Counter
from counting.engine.runtime import Runtime
from counting.web.actions import Actions
from counting.web.api import add_endpoints
from counting.web.guard import Guard
from counting.web.page import add_page, page_config
from counting.web.page_counts import PageCounts
from counting.web.recent_counts import RecentCounts
from counting.web.routes import STATIC, page_routes
from counting.web.scheduler import Scheduler
from counting.web.scratch import scratch_folder
from counting.web.shares import Shares
from counting.web.uploads import LIFETIME, MAX_UPLOAD_BYTES, Uploads
from counting.web.zerogpu import ZeroGpuRuntime

MAX_RUNNING, MAX_QUEUED = 24, 100
SWEEP_EVERY = 60  # seconds
# System fonts: the default theme would fetch its own from Google.
THEME = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])


def _open_shares() -> Shares:
    chosen = os.environ.get("COUNTING_DATA_DIR")
    folder = Path(chosen) if chosen else user_data_path("counting")
    return Shares(folder / "shares", durable=bool(chosen) or "SPACE_ID" not in os.environ)


def _warm_up(runtime: Runtime) -> None:
    try:
        with runtime.turn():
            runtime.caches.encoder(DEFAULT_BACKBONE, eight_bit=True)
    except CountingError as error:
        print(error)


def _tidy(runtime: Runtime, uploads: Uploads, shares: Shares, recent: RecentCounts) -> None:
    while True:
        recent.forget_old()
        runtime.forget_old()
        uploads.sweep(LIFETIME - SWEEP_EVERY)
        shares.sweep()
        time.sleep(SWEEP_EVERY)


def serve(
    host: str | None = None,
    port: int | None = None,
    runtime: Runtime | None = None,
    device: str | None = None,
) -> None:
    """Run the page and the API until interrupted."""
    runtime = runtime or (
        ZeroGpuRuntime(spaces.GPU) if spaces.config.Config.zero_gpu else Runtime(device)
    )
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # so that uploads are deleted then too
    with scratch_folder() as folder:
        os.environ["GRADIO_TEMP_DIR"] = str(folder)
        counter, uploads = Counter(runtime=runtime), Uploads(folder)
        scheduler, shares, recent = Scheduler(), _open_shares(), RecentCounts()
        counts = PageCounts(counter, uploads, scheduler)
        with gr.Blocks(
            title="Counting",
            analytics_enabled=False,
            fill_width=True,
            delete_cache=(LIFETIME, LIFETIME),
        ) as app:
            add_page(
                page_config(
                    runtime.caches.gigaflops_per_second, shares.durable, runtime.groups_questions
                )
            )
            counts.publish()
            add_endpoints(counter, uploads, scheduler, recent)
        app.queue(max_size=MAX_QUEUED, default_concurrency_limit=MAX_RUNNING, api_open=False)
        if not isinstance(runtime, ZeroGpuRuntime):
            threading.Thread(target=_warm_up, args=[runtime], daemon=True).start()
        threading.Thread(target=_tidy, args=[runtime, uploads, shares, recent], daemon=True).start()
        app.launch(
            server_name=host,
            server_port=port,
            share=False,
            quiet=True,
            prevent_thread_lock=True,
            ssr_mode=False,
            run_history=False,
            mcp_server=False,
            enable_monitoring=False,
            footer_links=[],
            theme=THEME,
            favicon_path=STATIC / "icon.svg",
            max_file_size=MAX_UPLOAD_BYTES,
            state_session_capacity=200,
            app_kwargs={
                "routes": page_routes(Actions(uploads, shares, counts)),
                "middleware": [Middleware(Guard, uploads=uploads)],
            },
        )
        print(f"Counting is at {app.local_url}. Ctrl+C stops it.", flush=True)
        app.block_thread()
