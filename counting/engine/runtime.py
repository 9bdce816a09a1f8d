"""The boundary that all model work passes: a photo and options in, a detection out, all picklable."""

from counting.backbones.encoder import choose_device
from counting.core.detection import Detection
from counting.core.options import Options
from counting.core.photo import Photo
from counting.core.progress import Preview, Progress, no_progress
from counting.engine.caches import Caches
from counting.engine.context import Detector, ModelContext

FEATURE_BYTES = 600_000_000


class Runtime:
    """Runs methods on one device. Threads may share it."""

    def __init__(self, device: str | None = None, feature_bytes: int = FEATURE_BYTES) -> None:
        self.device = choose_device(device)
        self.caches = Caches(self.device, feature_bytes)

    def run(
        self,
        detect: Detector,
        photo: Photo,
        options: Options,
        progress: Progress = no_progress,
        preview: Preview | None = None,
    ) -> Detection:
        return ModelContext(self.caches, progress, preview).run(detect, photo, options)
