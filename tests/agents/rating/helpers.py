import asyncio

from prometheus_client import REGISTRY

from agents.rating.rater import open_rater, rate_object
from neutrality.settings import Settings
from schemas.enriched import EnrichedObject

TEXT = "Die Fotosynthese wandelt Licht, Wasser und Kohlendioxid in Zucker und Sauerstoff um."


def lesson(description=TEXT, **fields):
    return EnrichedObject(id="lesson", description=description, **fields)


def lessons(count, start=0):
    return [lesson(f"{TEXT} Blatt {n}.") for n in range(start, start + count)]


async def rate_all(objects, cluster=None, **settings):
    async with open_rater(Settings(**settings), cluster) as rater:
        return await asyncio.gather(*(rate_object(rater, each) for each in objects))


async def rate(text=TEXT, cluster=None, **settings):
    [rated] = await rate_all([lesson(text)], cluster, **settings)
    return rated.texts["description"]


def statuses(rated):
    return {each.texts["description"].status for each in rated}


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"neutrality_{name}", labels) or 0
