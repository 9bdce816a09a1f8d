"""The largest inputs that are accepted. Anything larger is refused before work starts."""

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 1_000_000_000
MAX_BOXES = 100
MAX_CLASSES = 10
MAX_CLASS_NAME = 100
MAX_REGION_CORNERS = 200
MAX_CELLS = 3_000_000  # feature cells of a photo, once enlarged to suit its objects
MAX_PANELS = 24  # in one comparison
MAX_OBJECTS = 1_000_000  # in one photo
MAX_CORRECTIONS = 100_000  # likewise
MAX_LISTED_CORRECTIONS = 2000  # of each kind, as an option
MAX_PHOTOS = 1000  # in one job
MAX_NAMED_REGIONS = 400
MAX_OUTLINE_CORNERS = 2000
CIRCLE_CORNERS = 64  # of the polygon that stands for a round region
MAX_OUTLINED = 200_000  # objects in one photo
