"""The errors that a person can act on. Each message names the cause and the remedy."""


class CountingError(Exception):
    """Base class: the message is fit to show as it is."""


class InputError(CountingError, ValueError):
    """A photo, box, option or file cannot be used."""


class ModelError(CountingError, RuntimeError):
    """A model cannot be downloaded or run."""


class NotOnHubError(ModelError):
    """The Hub answered that it has no such model."""


class FailedOnPhotoError(ModelError):
    """The model could not manage one photo, and may manage others."""
