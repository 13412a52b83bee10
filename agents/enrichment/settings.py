"""Settings of enrichment."""

from streams.settings import BaseGroup


class EnrichmentSettings(BaseGroup):
    pass
