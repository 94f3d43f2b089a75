"""Images and audio in messages: opt-in, bounded, and obtained only through the application's resolver."""

from .policy import ImageLimits, MediaPolicy, read_media_policy
from .resolve import resolve_media
from .resolvers import ResolvedMedia

__all__ = ["ImageLimits", "MediaPolicy", "ResolvedMedia", "read_media_policy", "resolve_media"]
