"""What a command does first."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neutrality.settings import Settings


def start(**flags: Any) -> "Settings":
    """Load the settings and set up logging. Flags that are None were not given."""
    from neutrality.logs import configure_logs
    from neutrality.settings import load_settings

    settings = load_settings(**flags)
    configure_logs(settings.log_level)
    return settings
