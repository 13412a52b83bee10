"""Settings of rating."""

from streams.settings import BaseGroup


class RatingSettings(BaseGroup):
    pass
