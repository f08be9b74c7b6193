"""How the templates write sizes, durations and numbers."""

import json
from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.timesince import timesince

from engine.core.units import format_duration, format_size

register = template.Library()


@register.filter
def size(value: float | None) -> str:
    return format_size(value) if value else ""


@register.filter
def duration(seconds: float | None) -> str:
    return "" if seconds is None else format_duration(max(0, seconds))


@register.filter
def readable(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
    return f"{value:,}" if isinstance(value, int) else value


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value)


@register.filter
def first_key(mapping: dict[str, Any]) -> str:
    return next(iter(mapping))


@register.filter
def beside(items: list[Any], others: list[Any]) -> Any:
    return zip(items, others)


@register.filter
def ago(moment: datetime | float) -> str:
    moment = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return "just now" if (timezone.now() - moment).total_seconds() < 60 else f"{timesince(moment, depth=1)} ago"
