"""A result's JSON in a few words."""

from typing import Any


def describe_parts(result: dict[str, Any]) -> str:
    """`container (2538), handle (203)`, and what is missing."""
    found = [f"{part['name']} ({part['points']})" for part in result["parts"]]
    return ", ".join(found + [f"{name} (not seen)" for name in result["missing_parts"]])


def describe_grasp(result: dict[str, Any]) -> str:
    """The first, and the chance that it holds."""
    if not result["grasps"]:
        return f"none: {result['no_grasp']}"
    first = result["grasps"][0]
    return f"{first['part'] or 'unnamed part'} {first['chance']:.2f}"
