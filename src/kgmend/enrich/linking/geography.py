"""Distances on the globe."""

import polars as pl

from kgmend.graph import terms

LATITUDE, LONGITUDE = f"<{terms.GEO}lat>", f"<{terms.GEO}long>"
EARTH_KM = 6371.0


def kilometres(latitude: pl.Expr, longitude: pl.Expr, to_latitude: pl.Expr, to_longitude: pl.Expr) -> pl.Expr:
    """The haversine formula, from degrees."""
    north, east = (to_latitude - latitude).radians(), (to_longitude - longitude).radians()
    haversine = (north / 2).sin() ** 2 + latitude.radians().cos() * to_latitude.radians().cos() * (east / 2).sin() ** 2
    return 2 * EARTH_KM * haversine.clip(0, 1).sqrt().arcsin()
