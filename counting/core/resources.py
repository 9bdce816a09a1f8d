"""Files that lie beside the package in a checkout or a Space, and inside it once installed."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent
EXAMPLES = BUNDLE / "assets" / "examples"
